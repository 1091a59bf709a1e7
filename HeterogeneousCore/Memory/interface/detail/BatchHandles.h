#pragma once

#include <cstddef>

#include "HeterogeneousCore/Kernel/interface/detail/Segments.h"

// What spans and extents point to while they stand for all events of a batch. It lasts until the batch ends.
namespace sluice::detail {
  class BatchRecorder;

  /// The borders between a batch's events in its columns, as in Arrow's lists. They start at 0.
  struct Offsets {
    Index total() const { return on_host[events]; }

    Index const* on_host;
    Index events;
    Index largest;  ///< No event has more rows, and some event has over half as many.
    // Uploaded when a launch first needs them:
    mutable Index const* on_device = nullptr;
    mutable Index const* hints = nullptr;
  };

  struct BatchCells {
    BatchRecorder* recorder;
    Addresses on_host;  ///< The same addresses, through tables that the host can read.
    Addresses on_device;
  };

  /// The address of one event's cells, or those of all events.
  struct CellAddress {
    CellAddress(void const* address = nullptr) : pointer(const_cast<void*>(address)) {}
    explicit CellAddress(BatchCells const& cells) : pointer(const_cast<BatchCells*>(&cells)), mark(batch_mark) {}

    BatchCells const* batch() const { return mark == batch_mark ? static_cast<BatchCells const*>(pointer) : nullptr; }
    bool operator==(CellAddress const&) const = default;

    void* pointer;
    Index mark = 0;
  };

  struct BatchExtent {
    BatchRecorder* recorder;
    Offsets const* offsets;  ///< Null if each event has `capacity`.
    Index capacity;
    CellAddress counts;  ///< Null if the host knows the sizes.
  };

  /// Gives up recording once, and returns the address for the batch's first event.
  SLUICE_API void* of_one_event(BatchCells const& cells, char const* reason);

  SLUICE_API CellAddress shifted(BatchCells const& cells, std::ptrdiff_t bytes);

  inline void* address_for_one_event(CellAddress address, char const* reason) {
    return address.batch() ? of_one_event(*address.batch(), reason) : address.pointer;
  }

  inline CellAddress shifted(CellAddress address, std::ptrdiff_t bytes) {
    return address.batch() ? shifted(*address.batch(), bytes) : static_cast<std::byte*>(address.pointer) + bytes;
  }

  /// Where the size is held; null if the host knows it.
  inline CellAddress count_of(Extent size) {
    return Overflow::batch(size) ? Overflow::batch(size)->counts : Overflow::count(size);
  }

  inline bool is_on_device(Extent size) { return count_of(size).pointer != nullptr; }

  /// Whether a launch has to look for its overflow.
  inline bool is_unwatched(Extent size) { return !Overflow::is_watched(size) && is_on_device(size); }
}  // namespace sluice::detail
