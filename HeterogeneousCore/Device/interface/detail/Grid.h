#pragma once

#include <cstddef>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Extent.h"
#include "HeterogeneousCore/Kernel/interface/detail/Bounds.h"

namespace sluice::detail {
  /// How one merged launch deals its blocks to its rows. All pointers are valid on the device.
  struct Grid {
    std::byte const* rows;             ///< Null if the only row is passed as a kernel parameter.
    std::uint32_t const* first_block;  ///< One per row and one more; null if all rows get `blocks_per_row`.
    Index* overflows;                  ///< Per row, in pinned memory: its size on the device, if past its capacity.
    std::uint32_t row_count;
    std::uint32_t blocks_per_row;
    std::uint32_t blocks;
    /// Null, or one per row: null, or a word that is not 0 if the row's event has failed.
    Index const* const* guards = nullptr;
    BoundsFault* bounds_fault = nullptr;  ///< In pinned memory. If it is given, views check their bounds.
    std::uint32_t shared_bytes = 0;       ///< For each block, as in `KernelInfo`.
  };

  /// For SYCL: Intel's GPUs take 2 KiB of arguments, so a longer row goes through the device's memory.
  constexpr bool is_passed_by_value(std::size_t row_bytes) { return row_bytes <= 1920; }

  template <class Row>
  SLUICE_KERNEL Row const& row_in(Row const& argument) {
    return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): it is a kernel's parameter
  }

  template <class Row>
  SLUICE_KERNEL Row const& row_in(Row const* argument) {
    return *argument;
  }

  /// One block's place in a merged launch.
  struct BlockShare {
    std::uint32_t row;
    std::uint32_t block;   ///< Among those of the row.
    std::uint32_t blocks;  ///< Of the row.
  };

  SLUICE_KERNEL BlockShare share_of(Grid const& grid, std::uint32_t block) {
    if (!grid.rows) return {0, block, grid.blocks};
    if (!grid.first_block) return {block / grid.blocks_per_row, block % grid.blocks_per_row, grid.blocks_per_row};
    std::uint32_t low = 0;
    std::uint32_t high = grid.row_count;
    while (high - low > 1) {
      std::uint32_t const middle = (low + high) / 2;
      if (grid.first_block[middle] <= block) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return {low, block - grid.first_block[low], grid.first_block[low + 1] - grid.first_block[low]};
  }

  /// The number of items that a row ranges over. Its first block notes an overflow for the host.
  SLUICE_KERNEL Index launch_size(Extent extent, Grid const& grid, BlockShare share) {
    if (grid.guards && grid.guards[share.row] && *grid.guards[share.row] != 0) return 0;
    if (!Overflow::count(extent)) return Overflow::capacity(extent);
    Index const size = *Overflow::count(extent);
    if (fits(size, Overflow::capacity(extent))) return size;
    if (share.block == 0) grid.overflows[share.row] = size;
    return 0;
  }
}  // namespace sluice::detail
