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

    void place(Tiling& mask, std::vector<Tiling> const& levels) {
      auto const& image = levels.front();
      if (mask.planes == image.planes) {
        mask.pixel_size.z = image.pixel_size.z;
        mask.placement.z = image.placement.z;
      }
      if (mask.times == image.times) mask.frame_seconds = image.frame_seconds;
      bool const has_size = mask.pixel_size.x > 0;
      if (has_size_of(mask, image)) return lay_over(mask, image);
      if (mask.placement.is_known && has_size == (image.pixel_size.x > 0)) return;
      if (mask.placement.is_known && !has_size) {
        // Its place is in the pixels of the image.
        auto const own = mask.placement;
        lay_over(mask, image);
        mask.enlarge_pixels(own.x.step, own.y.step);
        mask.placement.x.origin = image.placement.x.origin + own.x.origin * image.step_x();
        mask.placement.y.origin = image.placement.y.origin + own.y.origin * image.step_y();
        return;
      }
      if (covers(mask, image)) {
        auto const level = std::ranges::find_if(levels, [&](Tiling const& known) { return has_size_of(mask, known); });
        lay_over(mask, level == levels.end() ? image : *level);
        if (level == levels.end())
          mask.enlarge_pixels(ratio(image.width, mask.width), ratio(image.height, mask.height));
      } else if (!has_size || image.pixel_size.x == 0) {
        throw Error(
            "the labels have {} x {} pixels and their image {} x {}, and no pixel size or region tells where they lie",
            mask.width, mask.height, image.width, image.height);
      }
    }
  }  // namespace

  std::vector<Tiling> levels_over_image(Tiling mask, std::vector<Tiling> const& image) {
    place(mask, image);
    std::vector levels{mask};
    for (auto const& of_image : std::span(image).subspan(1)) {
      auto level = mask;
      if (has_size_of(mask, image.front())) {
        lay_over(level, of_image);
        level.width = of_image.width;
        level.height = of_image.height;
      } else {
        auto const across = of_image.step_x() / image.front().step_x();
        auto const down = of_image.step_y() / image.front().step_y();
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
