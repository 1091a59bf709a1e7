#pragma once

#include "HeterogeneousCore/Kernel/interface/detail/Watch.h"

namespace sluice::detail {
  /// Where a GPU leaves an index that was outside its view.
  struct alignas(8) BoundsFault {
    Index index = 0;
    Index capacity = -1;

    bool happened() const { return capacity >= 0; }
  };

  [[noreturn]] SLUICE_API void throw_out_of_bounds(Index index, Index capacity);

#ifdef SLUICE_DEVICE_PASS
  /// Set by each block of a checked launch, so that a view need not carry it.
  SLUICE_DETAIL_DEVICE inline BoundsFault*& block_bounds_fault() { return Gpu::block_shared<BoundsFault*>(); }
#endif

  /// Returns the index if it is right. A device that cannot stop at a wrong one notes it, and goes on with 0.
  SLUICE_KERNEL Index check_bounds(Index index, Index capacity) {
    if (index >= 0 && index < capacity) return index;
#ifdef SLUICE_DEVICE_PASS
    // One store, so that two threads cannot mix theirs.
    Gpu::store(*reinterpret_cast<std::uint64_t*>(block_bounds_fault()),
               __builtin_bit_cast(std::uint64_t, BoundsFault{index, capacity}));
    // If only this thread ended, its team could wait for it for ever.
    Gpu::stop_kernel();
    return 0;
#elif defined(SLUICE_WATCHED)
    watch::out_of_bounds(index, capacity);
#else
    throw_out_of_bounds(index, capacity);
#endif
  }

  /// The memory of a launch's `BoundsFault` goes on for twice this length.
  inline constexpr unsigned long spare_bytes = 64 << 10;

  /// The cell at a checked index. Even 0 is outside an empty view, so a device that goes on gets a spare cell.
  template <class T, class Place>
  SLUICE_KERNEL T& checked_cell(T* cells, Place place, [[maybe_unused]] bool is_empty) {
#ifdef SLUICE_DEVICE_PASS
    if constexpr (!Gpu::can_stop && sizeof(T) <= spare_bytes) {
      if (is_empty) return *reinterpret_cast<T*>(reinterpret_cast<char*>(block_bounds_fault()) + spare_bytes);
    }
#endif
    return cells[place];
  }
}  // namespace sluice::detail
