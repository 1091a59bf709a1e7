#include "plugins/Slide/src/zarr/Labels.h"

#include <cmath>
#include <set>

#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "plugins/Slide/src/zarr/Group.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    double ratio(std::int64_t above, std::int64_t below) {
      return static_cast<double>(above) / static_cast<double>(below);
    }

    bool has_size_of(Tiling const& mask, Tiling const& level) {
      return mask.width == level.width && mask.height == level.height;
    }

    /// Takes the level's scale and place. The planes of labels are not reduced, so they stay as they are.
    void lay_over(Tiling& mask, Tiling const& level) {
      mask.pixel_size = {level.pixel_size.x, level.pixel_size.y, mask.pixel_size.z};
      mask.placement = {level.placement.x, level.placement.y, mask.placement.z, level.placement.is_known};
    }

    /// Whether the mask may be the whole image in other pixels, as far as its shape and its pixel size tell.
    bool covers(Tiling const& mask, Tiling const& image) {
      auto const across = ratio(image.width, mask.width);
      auto const down = ratio(image.height, mask.height);
      // The mask's sides were rounded.
      auto const slack = max(across, 1.0) * (ratio(1, mask.width) + ratio(1, mask.height));
      bool const are_sizes_known = mask.pixel_size.x > 0 && image.pixel_size.x > 0;
      return std::abs(across - down) <= slack &&
             (!are_sizes_known || std::abs(mask.pixel_size.x / image.pixel_size.x - across) <= slack + 0.01 * across);
    }

    /// Whether both start at the same pixel of their sources. That holds also if only one has a pixel size.
    bool is_cut_alike(Tiling const& mask, Tiling const& image) {
      auto const is_near = [](double left, double right) { return std::abs(left - right) < 0.01; };
      bool const has_other_unit = (mask.pixel_size.x > 0) != (image.pixel_size.x > 0);
      return is_near(mask.placement.x.origin / mask.step_x(), image.placement.x.origin / image.step_x()) &&
             is_near(mask.placement.y.origin / mask.step_y(), image.placement.y.origin / image.step_y()) &&
             (has_other_unit || is_near(mask.step_x() / image.step_x(), 1));
    }

    void take_planes_and_times(Tiling& mask, Tiling const& image) {
      if ((mask.planes > 1 && mask.planes != image.planes) || (mask.times > 1 && mask.times != image.times)) {
        throw Error(
            "the labels have {} planes and {} times, and their image {} and {}; save the mask with its axes named",
            mask.planes, mask.times, image.planes, image.times);
      }
      mask.pixel_size.z = image.pixel_size.z;
      mask.placement.z = image.placement.z;
      mask.frame_seconds = image.frame_seconds;
    }

    /// Returns false if nothing tells where the mask lies.
    bool place(Tiling& mask, std::vector<Tiling> const& levels) {
      auto const& image = levels.front();
      auto const own = mask.placement;
      bool const has_size = mask.pixel_size.x > 0;
      bool const has_same_unit = has_size == (image.pixel_size.x > 0);
      // A place that counts from the corner of a source could also count from that of such an image.
      bool const is_image_moved = image.placement.x.origin != 0 || image.placement.y.origin != 0;
      if (has_size_of(mask, image) && (!own.is_known || is_cut_alike(mask, image))) {
        lay_over(mask, image);
      } else if (own.is_known && !has_same_unit) {
        if (has_size || is_image_moved) return false;
        lay_over(mask, image);
        mask.move_origin(own.x.origin - (own.x.step - 1) / 2, own.y.origin - (own.y.step - 1) / 2);
        mask.enlarge_pixels(own.x.step, own.y.step);
      } else if (!own.is_known) {
        if (!covers(mask, image)) return has_size && has_same_unit && !is_image_moved;
        auto const level = std::ranges::find_if(levels, [&](Tiling const& known) { return has_size_of(mask, known); });
        lay_over(mask, level == levels.end() ? image : *level);
        if (level == levels.end()) cover(mask, image.width, image.height);
      }
      return true;
    }
  }  // namespace

  std::vector<Tiling> levels_over_image(Tiling mask, std::vector<Tiling> const& image) {
    auto const& full = image.front();
    take_planes_and_times(mask, full);
    if (!place(mask, image)) {
      throw Error(
          "the labels have {} x {} pixels and their image {} x {}, and nothing tells where they lie; give the mask "
          "the image's pixel size and the reader a region",
          mask.width, mask.height, full.width, full.height);
    }
    bool const has_same_grid = has_size_of(mask, full) && mask.placement.x == full.placement.x &&
                               mask.placement.y == full.placement.y && mask.step_x() == full.step_x();
    std::vector levels{mask};
    for (auto const& of_image : std::span(image).subspan(1)) {
      auto level = mask;
      if (has_same_grid) {
        lay_over(level, of_image);
        level.width = of_image.width;
        level.height = of_image.height;
      } else {
        auto const across = of_image.step_x() / full.step_x();
        auto const down = of_image.step_y() / full.step_y();
        level.enlarge_pixels(across, down);
        level.width = saturating_cast<std::int64_t>(std::ceil(static_cast<double>(mask.width) / max(across, 1.0)));
        level.height = saturating_cast<std::int64_t>(std::ceil(static_cast<double>(mask.height) / max(down, 1.0)));
      }
      levels.push_back(level);
    }
    return levels;
  }

  void list_among_labels(fs::path const& store, int format, Publication& publication) {
    auto const folder = store.parent_path();
    publication.add_index(folder, [folder, format, &publication](std::vector<std::string> const& added) {
      std::set names(added.begin(), added.end());
      for (auto const& entry : fs::directory_iterator(folder)) {
        if (fs::exists(entry.path() / (format == 2 ? ".zgroup" : "zarr.json"))) names.insert(entry.path().filename());
      }
      Group group{folder, format};
      with_group(folder, [&](Group const& earlier) {
        group.attributes = earlier.attributes;
        // Other programs list labels that lie deeper, such as "original/0".
        for (auto const& name : earlier.ome().value("labels", std::vector<std::string>())) {
          if (fs::exists(folder / name)) names.insert(name);
        }
      });
      group.update_ome({{"labels", names}});
      for (auto const& [name, text] : group.files()) {
        OutputFile file(folder / name);
        file.write(text);
        file.stage(publication);
      }
    });
  }
}  // namespace sluice::slide
