#pragma once

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice {
  namespace detail {
    struct Overflow;
  }

  /// A number of elements: either known on the host, or held on the device under a capacity that the host knows.
  class Extent {
   public:
    constexpr Extent() = default;
    constexpr Extent(Index size) : capacity_(size) {}
    constexpr Extent(Index capacity, Index const* size_on_device) : on_device_(size_on_device), capacity_(capacity) {}

    /// The most elements there can be; the size itself, unless that is on the device.
    constexpr Index capacity() const { return capacity_; }

    /// Where the size is held, or null if the host knows it.
    constexpr Index const* device_pointer() const { return on_device_; }

   private:
    friend struct detail::Overflow;

    Index const* on_device_ = nullptr;
    Index capacity_ = 0;
    bool is_watched_ = false;
  };

  namespace detail {
    constexpr bool fits(Index size, Index capacity) { return size >= 0 && size <= capacity; }

    /// Spares launches the check of a size whose overflow is reported anyway, or which cannot overflow.
    struct Overflow {
      static constexpr Extent watched(Extent size) {
        size.is_watched_ = true;
        return size;
      }
      static constexpr bool is_unwatched(Extent size) { return size.on_device_ != nullptr && !size.is_watched_; }
      /// Whether `other` overflows whenever `size` does.
      static constexpr bool shows_in(Extent size, Extent other) {
        return size.on_device_ == other.on_device_ && size.capacity_ >= other.capacity_;
      }
    };

    /// A size past the capacity counts as 0, so that dependent kernels skip the event until the host reports it.
    SLUICE_KERNEL Index resolve(Extent extent) {
      if (!extent.device_pointer()) return extent.capacity();
      Index const size = *extent.device_pointer();
      return fits(size, extent.capacity()) ? size : 0;
    }
  }  // namespace detail
}  // namespace sluice
