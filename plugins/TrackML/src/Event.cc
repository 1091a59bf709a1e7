#include "plugins/TrackML/src/Event.h"

#include <cmath>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::trackml {
  namespace {
    SLUICE_TABLE(HitRows, (std::int64_t, hit_id), (int, volume_id), (int, layer_id), (int, module_id));

    std::unordered_map<std::int64_t, Index> read_modules(std::filesystem::path const& file, Detector const& detector) {
      auto const hits = read_table<HitRows>(file);
      std::unordered_map<std::int64_t, Index> modules(hits.size());
      for (Index i = 0; i < hits.size(); ++i) {
        ModuleId const id{hits.volume_id[i], hits.layer_id[i], hits.module_id[i]};
        auto const module = detector.is_strip_volume(id.volume) ? -1 : detector.find(id);
        if (!module) {
          throw Error("{}: hit_id {} is on an unknown module: {} has no {}", file.string(), hits.hit_id[i],
                      detector.file().filename().string(), id.describe());
        }
        if (!modules.try_emplace(hits.hit_id[i], *module).second) {
          throw Error("{}: hit_id {} is listed twice", file.string(), hits.hit_id[i]);
        }
      }
      return modules;
    }
  }  // namespace

  Event::Event(EventFiles const& files, Detector const& detector)
      : files_(&files),
        detector_(&detector),
        modules_of_hits_(read_modules(files.hits, detector)),
        rows_(read_table<CellRows>(files.cells)) {
    Index place = -1;
    for (Index i = 0; i < rows_.size(); ++i) {
      if (i == 0 || rows_.hit_id[i] != rows_.hit_id[i - 1]) place = module_of(rows_.hit_id[i], files.cells);
      if (place < 0) continue;
      auto const& module = detector.geometry().modules[place];
      Index const u = rows_.ch0[i];
      Index const v = rows_.ch1[i];
      if (u < 0 || u >= module.channels_u || v < 0 || v >= module.channels_v) {
        throw Error("{}: hit_id {} has a cell at ch0 {}, ch1 {}, but its module has {} by {} channels",
                    files.cells.string(), rows_.hit_id[i], u, v, module.channels_u, module.channels_v);
      }
      if (!std::isfinite(rows_.value[i])) {
        throw Error("{}: hit_id {} has a cell whose value is {}; it must be finite", files.cells.string(),
                    rows_.hit_id[i], rows_.value[i]);
      }
      pixel_cells_.push_back({i, place});
    }
  }

  void Event::write_hit_ids(HitIds::View const& out) const {
    for (Index i = 0; i < cell_count(); ++i) out.hit_id[i] = rows_.hit_id[pixel_cells_[i].row];
  }

  Index Event::layer_of(std::int64_t hit_id, std::filesystem::path const& file) const {
    Index const module = module_of(hit_id, file);
    return module < 0 ? -1 : detector_->geometry().modules[module].layer;
  }

  Index Event::module_of(std::int64_t hit_id, std::filesystem::path const& file) const {
    auto const found = modules_of_hits_.find(hit_id);
    if (found != modules_of_hits_.end()) return found->second;
    throw Error("{}: hit_id {} is not in {}, so its module is unknown", file.string(), hit_id,
                files_->hits.filename().string());
  }
}  // namespace sluice::trackml
