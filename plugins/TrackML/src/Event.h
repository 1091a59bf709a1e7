#pragma once

#include <cstdint>
#include <vector>

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Table/interface/ReadTable.h"
#include "plugins/TrackML/src/Detector.h"
#include "plugins/TrackML/src/Folder.h"
#include "plugins/TrackML/src/IdMap.h"

namespace sluice::trackml {
  SLUICE_TABLE(CellRows, (std::int64_t, hit_id), (int, ch0), (int, ch1), (float, value));

  /// One event's cells, of which those of the pixel detector have been found and checked.
  class Event {
   public:
    Event(EventFiles const& files, Detector const& detector);

    Index cell_count() const { return static_cast<Index>(pixel_cells_.size()); }

    /// `out` has the columns of `PixelCells`.
    template <class Columns>
    void write_cells(Columns const& out) const {
      for (Index i = 0; i < cell_count(); ++i) {
        auto const [row, module] = pixel_cells_[i];
        out.module[i] = static_cast<std::uint16_t>(module);
        out.u[i] = static_cast<std::uint16_t>(rows_.ch0[row]);
        out.v[i] = static_cast<std::uint16_t>(rows_.ch1[row]);
        out.value[i] = rows_.value[row];
      }
    }

    void write_hit_ids(HitIds::View const& out) const;

    /// The pixel layer of a hit, or -1 for a strip hit. Throws if there is no such hit, and names `file` as the cause.
    Index layer_of(std::int64_t hit_id, std::filesystem::path const& file) const;

   private:
    struct PixelCell {
      Index row;
      Index module;
    };

    struct Hits {
      IdMap rows;
      std::vector<Index> modules;  ///< By row; -1 for a strip hit.
    };

    struct Tables {
      Hits hits;
      HeldTable<CellRows> cells;
    };

    static Hits read_hits(std::filesystem::path const& file, Detector const& detector);
    static Tables read_tables(EventFiles const& files, Detector const& detector);
    Event(EventFiles const& files, Detector const& detector, Tables tables);

    /// -1 for a strip hit.
    Index module_of(std::int64_t hit_id, std::filesystem::path const& file) const;

    EventFiles const* files_;
    Detector const* detector_;
    Hits hits_;
    HeldTable<CellRows> rows_;
    std::vector<PixelCell> pixel_cells_;
  };
}  // namespace sluice::trackml
