#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// What a detector reads out, in any order. `module` is a place in the geometry. Cells of one pixel add up.
  SLUICE_TABLE(PixelCells, (std::uint16_t, module), (std::uint16_t, u), (std::uint16_t, v), (float, value));

  /// Calibrated pixels, each once, sorted by `module`, `u` and `v`. `charge` is in electrons.
  SLUICE_TABLE(PixelDigis, (std::uint16_t, module), (std::uint16_t, u), (std::uint16_t, v), (std::int32_t, charge));

  /// One row for each cell: its digi, or -1.
  SLUICE_TABLE(CellDigis, (std::int32_t, digi));

  /// Groups of pixels that touch at a side or a corner, in the order of their first pixels. `u` and `v` are the
  /// charge-weighted means of their channels.
  SLUICE_TABLE(PixelClusters, (std::uint16_t, module), (float, u), (float, v), (std::uint16_t, min_u),
               (std::uint16_t, max_u), (std::uint16_t, min_v), (std::uint16_t, max_v), (float, charge));

  /// One row for each digi: its cluster, or -1.
  SLUICE_TABLE(DigiClusters, (std::int32_t, cluster));
}  // namespace sluice
