#include "plugins/TrackML/src/Detector.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "HeterogeneousCore/Table/interface/ReadTable.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/TrackML/src/CellsAsText.h"
#include "plugins/TrackML/src/Folder.h"

namespace sluice::trackml {
  namespace {
    SLUICE_TABLE(ModuleRows, (int, volume_id), (int, layer_id), (int, module_id), (float, cx), (float, cy), (float, cz),
                 (float, rot_xu), (float, rot_xv), (float, rot_yu), (float, rot_yv), (float, rot_zu), (float, rot_zv),
                 (float, module_t), (float, module_maxhu), (float, module_hv), (float, pitch_u), (float, pitch_v));

    constexpr int barrel_volume = 8;
    constexpr float infinity = std::numeric_limits<float>::infinity();

    bool is_pixel_volume(int volume) { return volume >= 7 && volume <= 9; }

    bool is_converted(std::string const& input) {
      return find_table_format(input) && !std::filesystem::is_directory(input);
    }

    float dot(PixelModule::Point const& a, PixelModule::Point const& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

    Index channels(float half_length, float pitch) {
      float const count = std::round(2 * half_length / pitch);
      if (pitch > 0 && count >= 1 && count <= PixelGeometry::most_channels) return static_cast<Index>(count);
      throw Error("a half length of {} and a pitch of {} do not give from 1 to {} channels", half_length, pitch,
                  PixelGeometry::most_channels);
    }

    PixelModule module_in(ModuleRows::ConstView const& rows, Index i) {
      // The lengths of the simulated clusters show that charge is collected from a depth of `module_t`, not twice that.
      PixelModule const module{.centre = {rows.cx[i], rows.cy[i], rows.cz[i]},
                               .u = {rows.rot_xu[i], rows.rot_yu[i], rows.rot_zu[i]},
                               .v = {rows.rot_xv[i], rows.rot_yv[i], rows.rot_zv[i]},
                               .pitch_u = rows.pitch_u[i],
                               .pitch_v = rows.pitch_v[i],
                               .channels_u = channels(rows.module_maxhu[i], rows.pitch_u[i]),
                               .channels_v = channels(rows.module_hv[i], rows.pitch_v[i]),
                               .depth = rows.module_t[i],
                               .lorentz_shift = 0,
                               .layer = 0};
      auto const& [u, v] = std::tie(module.u, module.v);
      constexpr float rounding = 0.02F;
      if (!(abs(dot(u, u) - 1) < rounding && abs(dot(v, v) - 1) < rounding && abs(dot(u, v)) < rounding)) {
        throw Error("its columns rot_xu to rot_zv are no rotation");
      }
      if (!(module.depth > 0)) throw Error("its module_t is {}; it must be positive", module.depth);
      if (!std::isfinite(dot(module.centre, module.centre) + module.depth))
        throw Error("its cx, cy, cz and module_t must be finite");
      return module;
    }

    /// Widens the layer to the module's corners, and to the point of the module that is nearest to the z axis.
    void cover(PixelLayer& layer, PixelModule const& module) {
      auto const& [centre, u, v] = std::tie(module.centre, module.u, module.v);
      float const half_u = module.pitch_u * static_cast<float>(module.channels_u) / 2;
      float const half_v = module.pitch_v * static_cast<float>(module.channels_v) / 2;
      PixelModule::Point const outwards{centre.x, centre.y, 0};
      for (float const a : {-half_u, half_u, std::clamp(-dot(outwards, u), -half_u, half_u)}) {
        for (float const b : {-half_v, half_v, std::clamp(-dot(outwards, v), -half_v, half_v)}) {
          float const x = centre.x + a * u.x + b * v.x;
          float const y = centre.y + a * u.y + b * v.y;
          float const z = centre.z + a * u.z + b * v.z;
          layer.min_r = min(layer.min_r, sqrt(x * x + y * y));
          layer.max_r = max(layer.max_r, sqrt(x * x + y * y));
          layer.min_z = min(layer.min_z, z);
          layer.max_z = max(layer.max_z, z);
        }
      }
    }

    /// Numbers the layers: the barrel from the inside out, and then the discs of both ends by their distance.
    void add_layers(PixelGeometry& geometry, std::vector<ModuleId> const& ids) {
      using Key = std::pair<int, int>;
      std::map<Key, PixelLayer> by_id;
      for (std::size_t i = 0; i < ids.size(); ++i) {
        PixelLayer const empty{ids[i].volume == barrel_volume, infinity, 0, infinity, -infinity, {}};
        cover(by_id.try_emplace({ids[i].volume, ids[i].layer}, empty).first->second, geometry.modules[i]);
      }
      std::vector<std::pair<Key, PixelLayer>> layers(by_id.begin(), by_id.end());
      std::ranges::stable_sort(layers, {}, [](auto const& entry) {
        auto const& layer = entry.second;
        return std::pair(!layer.is_barrel, layer.is_barrel ? layer.min_r : abs(layer.min_z + layer.max_z));
      });
      std::map<Key, Index> numbers;
      for (auto const& [key, layer] : layers) {
        numbers[key] = static_cast<Index>(geometry.layers.size());
        geometry.layers.push_back(layer);
      }
      for (std::size_t i = 0; i < ids.size(); ++i) geometry.modules[i].layer = numbers[{ids[i].volume, ids[i].layer}];
    }
  }  // namespace

  std::string ModuleId::describe() const {
    return fmt::format("volume {}, layer {}, module {}", volume, layer, module);
  }

  std::string Detector::attachment_of(std::string const& folder) {
    auto const file = detectors_file(folder).string();
    auto const cells = find_table_format(file)->table->read(file, ModuleRows::schema());
    HeldTable<ModuleRows> const rows(cells);
    std::vector<Index> pixel_rows;
    for (Index i = 0; i < rows.size(); ++i) {
      if (is_pixel_volume(rows.volume_id[i])) pixel_rows.push_back(i);
    }
    return to_text(cells, ModuleRows::schema(), pixel_rows);
  }

  Detector::Detector(std::string const& input) : file_(is_converted(input) ? input : detectors_file(input).string()) {
    auto const rows = is_converted(input)
                          ? HeldTable<ModuleRows>(cells_from(find_table_format(input)->table->attachment(input),
                                                             ModuleRows::schema(), input))
                          : read_table<ModuleRows>(file_);
    std::map<ModuleId, PixelModule> modules;
    for (Index i = 0; i < rows.size(); ++i) {
      ModuleId const id{rows.volume_id[i], rows.layer_id[i], rows.module_id[i]};
      if (!is_pixel_volume(id.volume)) {
        strip_volumes_.insert(id.volume);
        continue;
      }
      try {
        if (!modules.try_emplace(id, module_in(rows, i)).second) throw Error("it is listed twice");
      } catch (Error const& error) {
        throw Error("{}: {}: {}", file_.string(), id.describe(), error.what());
      }
    }
    if (modules.empty() || std::ssize(modules) > PixelGeometry::most_modules) {
      throw Error("{}: it has {} modules in the pixel volumes 7, 8 and 9, and must have from 1 to {}", file_.string(),
                  modules.size(), PixelGeometry::most_modules);
    }
    for (auto const& [id, module] : modules) {
      ids_.push_back(id);
      geometry_.modules.push_back(module);
      geometry_.module_names.push_back(id.describe());
    }
    add_layers(geometry_, ids_);
    if (std::ssize(geometry_.layers) > PixelGeometry::most_layers) {
      throw Error("{}: it has {} pixel layers, and the limit is {}", file_.string(), geometry_.layers.size(),
                  PixelGeometry::most_layers);
    }
  }

  Detector Detector::of_folders(std::vector<std::string> const& folders) {
    if (folders.empty()) throw ConfigError("there is no input; name a TrackML folder after the configuration");
    Detector first(folders.front());
    for (std::size_t i = 1; i < folders.size(); ++i) {
      Detector const other(folders[i]);
      if (other.ids_ != first.ids_ || other.geometry_.modules != first.geometry_.modules) {
        throw Error("{}: its pixel modules differ from those of {}; run each detector in a job of its own",
                    other.file_.string(), first.file_.string());
      }
    }
    return first;
  }

  std::optional<Index> Detector::find(ModuleId const& id) const {
    auto const found = std::ranges::lower_bound(ids_, id);
    if (found == ids_.end() || *found != id) return std::nullopt;
    return static_cast<Index>(found - ids_.begin());
  }
}  // namespace sluice::trackml
