#include "plugins/Slide/src/Units.h"
#include "plugins/Slide/src/zarr/Rendering.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"
#include "plugins/Slide/src/zarr/WriteArray.h"

namespace sluice::slide {
  namespace {
    using nlohmann::json;

    json axes_of(WrittenImage const& image) {
      auto const& full = image.levels.front();
      auto const& size = full.stored.pieces.pixel_size;
      auto const axis = [](char const* name, char const* type, double step, std::string const& unit) {
        json fields{{"name", name}, {"type", type}};
        if (step > 0) fields["unit"] = unit;
        return fields;
      };
      return along<json>(full.axes, {axis("t", "time", full.stored.pieces.frame_seconds, "second"),
                                     axis("c", "channel", 0, ""), axis("z", "space", size.z, image.unit),
                                     axis("y", "space", size.y, image.unit), axis("x", "space", size.x, image.unit)});
    }

    json transformations_of(ZarrLayout const& array, std::string const& unit) {
      auto const& level = array.stored.pieces;
      auto const& place = level.placement;
      auto const lengths = [&](double time, double channel, double z, double y, double x) {
        auto const in_unit = [&](double length, double size) {
          return size > 0 ? length / in_micrometres(1, unit) : length;
        };
        auto const& size = level.pixel_size;
        return along<double>(array.axes, {time, channel, in_unit(z, size.z), in_unit(y, size.y), in_unit(x, size.x)});
      };
      auto steps = json::array();
      steps.push_back({{"type", "scale"},
                       {"scale", lengths(level.frame_seconds > 0 ? level.frame_seconds : 1, 1, level.step_z(),
                                         level.step_y(), level.step_x())}});
      if (place.is_known) {
        steps.push_back(
            {{"type", "translation"}, {"translation", lengths(0, 0, place.z.origin, place.y.origin, place.x.origin)}});
      }
      return steps;
    }
  }  // namespace

  void write_zarr_metadata(std::filesystem::path const& store, WrittenImage const& image) {
    json pyramid{{"name", ""}, {"type", image.traits.are_labels ? "nearest" : "mean"}, {"axes", axes_of(image)}};
    for (auto const& level : image.levels) {
      write_array_metadata(level, image.format);
      pyramid["datasets"].push_back({{"path", level.folder.filename().string()},
                                     {"coordinateTransformations", transformations_of(level, image.unit)}});
    }
    if (image.format == 2) pyramid["version"] = "0.4";
    Group group{store, image.format};
    group.update_ome({{"multiscales", json::array({pyramid})}});
    add_rendering(group, image);
    for (auto const& [name, text] : group.files()) write_file(store / name, text);
  }
}  // namespace sluice::slide
