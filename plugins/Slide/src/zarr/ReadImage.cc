#include <algorithm>

#include "plugins/Slide/src/Units.h"
#include "plugins/Slide/src/zarr/Group.h"

#include "plugins/Slide/src/zarr/OmeZarr.h"
#include "plugins/Slide/src/zarr/ReadArray.h"
#include "plugins/Slide/src/zarr/Rendering.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"
#include "plugins/Slide/src/zarr/ZarrArray.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;
    using nlohmann::json;

    fs::path within(fs::path const& store, fs::path const& path) {
      if (path.is_absolute() || std::ranges::count(path, "..") > 0) throw Error("it names a path outside the store");
      return store / path;
    }

    /// Of a level, in the unit of the store.
    struct AxisFrame {
      double scale = 1;
      double translation = 0;
      std::string unit;
      bool is_translated = false;
    };

    AxisFrame frame_along(char axis, json const& image, json const& dataset) {
      auto const listed = image.value("axes", json::array());
      auto const place = letters_of(listed).find(axis);
      AxisFrame frame;
      if (place == std::string::npos) return frame;
      if (listed[place].contains("unit") && listed[place]["unit"].is_string()) frame.unit = listed[place]["unit"];
      for (auto const* const owner : {&dataset, &image}) {
        for (auto const& step : owner->value("coordinateTransformations", json::array())) {
          double const scale = step.contains("scale") ? step["scale"].at(place).get<double>() : 1;
          double const shift = step.contains("translation") ? step["translation"].at(place).get<double>() : 0;
          frame.scale *= scale;
          frame.translation = frame.translation * scale + shift;
          frame.is_translated |= step.contains("translation");
        }
      }
      return frame;
    }

    /// Only the pixel size, the placement and the time step are set.
    Tiling place_of(json const& image, json const& dataset) {
      Tiling level;
      auto const read = [&](char axis, double& size, Placement::Axis& placed) {
        auto const frame = frame_along(axis, image, dataset);
        size = sound_size(in_micrometres(frame.scale, frame.unit));
        placed = size > 0 ? Placement::Axis{in_micrometres(frame.translation, frame.unit)}
                          : Placement::Axis{frame.translation, sound_size(frame.scale) > 0 ? frame.scale : 1};
        level.placement.is_known |= frame.is_translated;
      };
      read('x', level.pixel_size.x, level.placement.x);
      read('y', level.pixel_size.y, level.placement.y);
      read('z', level.pixel_size.z, level.placement.z);
      auto const time = frame_along('t', image, dataset);
      level.frame_seconds = sound_size(in_seconds(time.scale, time.unit));
      return level;
    }

    ListedImage listed(Group const& group, json const& image, std::string name, ReadOptions const& options) {
      auto const axes = options.axes.empty() ? letters_of(image.value("axes", json::array())) : options.axes;
      auto const traits = std::make_shared<ImageTraits const>(read_rendering(group));
      ListedImage found{name.empty() && image.contains("name") && image["name"].is_string()
                            ? image["name"].get<std::string>()
                            : std::move(name),
                        false,
                        {}};
      for (auto const& dataset : image.at("datasets")) {
        auto place = place_of(image, dataset);
        place.placement.is_known |= !found.levels.empty();
        auto const folder = within(group.folder, dataset.at("path").get<std::string>());
        // Before version 0.4, only its shape tells how much a level is reduced.
        auto const full =
            found.levels.empty() || dataset.contains("coordinateTransformations") ? nullptr : found.levels.front();
        found.levels.emplace_back([folder, axes, place, traits, full] {
          auto layout = read_array_layout(folder, axes);
          auto& pieces = layout.stored.pieces;
          pieces.pixel_size = place.pixel_size;
          pieces.placement = place.placement;
          pieces.frame_seconds = place.frame_seconds;
          if (full) {
            auto const whole = full()->form().pieces;
            cover(pieces, whole.width, whole.height);
          }
          return std::make_unique<ZarrArray>(std::move(layout), *traits);
        });
      }
      if (found.levels.empty()) throw Error("it lists no level");
      return found;
    }

    void add_images(ImageFile& file, fs::path const& folder, std::string const& name, bool are_associated,
                    ReadOptions const& options) {
      with_group(folder, [&](Group const& group) {
        for (auto const& image : group.ome().value("multiscales", json::array())) {
          file.images.emplace_back(listed(group, image, name, options)).is_associated = are_associated;
        }
      });
    }

    std::vector<std::string> label_names(fs::path const& labels) {
      std::vector<std::string> names;
      if (is_store(labels)) with_group(labels, [&](Group const& group) { names = group.ome().value("labels", names); });
      std::erase_if(names, [&](std::string const& name) { return !is_store(within(labels, name)); });
      return names;
    }
  }  // namespace

  ImageFile list_zarr_images(fs::path const& store, ReadOptions const& options) {
    if (!is_store(store) && !fs::exists(store / ".zattrs")) {
      throw Error("it is a folder, but no Zarr store; for a DICOM slide name one of its files");
    }
    bool is_array = false;
    bool has_series = false;
    ImageFile file;
    with_group(store, [&](Group const& group) {
      is_array = group.is_array;
      has_series = group.ome().contains("bioformats2raw.layout");
      file.format = fmt::format("{}Zarr {}", is_array ? "" : "OME-Zarr, on ", group.format);
    });
    if (is_array) {
      file.images.push_back(
          {"", false, {[=] { return std::make_unique<ZarrArray>(read_array_layout(store, options.axes)); }}});
      return file;
    }
    add_images(file, store, "", false, options);
    for (int number = 0; has_series && is_store(store / std::to_string(number)); ++number) {
      add_images(file, store / std::to_string(number), "", false, options);
    }
    if (file.images.empty()) throw Error("it is a group without an OME image; name one of the folders in it");
    for (auto const& name : label_names(store / "labels"))
      add_images(file, store / "labels" / name, "labels/" + name, true, options);
    return file;
  }

  ZarrFrame read_zarr_frame(fs::path const& store) {
    ZarrFrame frame;
    with_group(store, [&](Group const& group) {
      auto const images = group.ome().value("multiscales", json::array());
      if (images.empty()) return;
      for (auto const& level : listed(group, images[0], "", {}).levels) frame.levels.push_back(level()->form().pieces);
      if (frame.levels[0].pixel_size.x > 0) frame.unit = frame_along('x', images[0], images[0]["datasets"][0]).unit;
    });
    return frame;
  }
}  // namespace sluice::slide
