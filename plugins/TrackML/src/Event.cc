#include "plugins/TrackML/src/Event.h"

#include <cmath>
#include <future>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::trackml {
  namespace {
    SLUICE_TABLE(HitRows, (std::int64_t, hit_id), (int, volume_id), (int, layer_id), (int, module_id));
  }  // namespace

  Event::Hits Event::read_hits(std::filesystem::path const& file, Detector const& detector) {
    auto const table = read_table<HitRows>(file);
    Hits hits{IdMap(table.size()), std::vector<Index>(table.size())};
    std::optional<ModuleId> previous;
    for (Index i = 0; i < table.size(); ++i) {
      ModuleId const id{table.volume_id[i], table.layer_id[i], table.module_id[i]};
      // TrackML lists the hits of a module together.
      auto const module = id == previous                        ? hits.modules[i - 1]
                          : detector.is_strip_volume(id.volume) ? -1
                                                                : detector.find(id);
      if (!module) {
        throw Error("{}: hit_id {} is on an unknown module: {} has no {}", file.string(), table.hit_id[i],
                    detector.file().filename().string(), id.describe());
      }
      if (!hits.rows.append(table.hit_id[i])) {
        throw Error("{}: hit_id {} is listed twice", file.string(), table.hit_id[i]);
      }
      hits.modules[i] = *module;
      previous = id;
    }
    return hits;
  }

  Event::Tables Event::read_tables(EventFiles const& files, Detector const& detector) {
    std::packaged_task<Hits()> hits([&] { return read_hits(files.hits, detector); });
    std::packaged_task<HeldTable<CellRows>()> cells([&] { return read_table<CellRows>(files.cells); });
    parallel_for_each(2, [&](std::size_t task) { task == 0 ? cells() : hits(); });
    // If both files are bad, the error is that of the hits, whichever thread failed first.
    return {hits.get_future().get(), cells.get_future().get()};
  }

  Event::Event(EventFiles const& files, Detector const& detector)
      : Event(files, detector, read_tables(files, detector)) {}

  Event::Event(EventFiles const& files, Detector const& detector, Tables tables)
      : files_(&files), detector_(&detector), hits_(std::move(tables.hits)), rows_(std::move(tables.cells)) {
    pixel_cells_.reserve(rows_.size());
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
    if (Index const row = hits_.rows.find(hit_id); row != IdMap::absent) return hits_.modules[row];
    throw Error("{}: hit_id {} is not in {}, so its module is unknown", file.string(), hit_id,
                files_->hits.filename().string());
  }
}  // namespace sluice::trackml
