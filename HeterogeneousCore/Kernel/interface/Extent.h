#pragma once

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  class Extent;

  namespace detail {
    struct BatchExtent;
    struct Overflow;

    /// Lies in each value that stands for all events of a batch. No size is negative, and a launch can find the mark
    /// even inside a user's struct.
    inline constexpr auto batch_mark = static_cast<Index>(0xF1A7C0DE);

    /// Gives up recording once, and returns the extent of the batch's first event.
    SLUICE_API Extent of_one_event(BatchExtent const& extent, char const* reason);
  }  // namespace detail

  /// A number of elements: either known on the host, or held on the device under a capacity that the host knows.
  ///
  /// While a module is recorded once for a batch, it stands for the sizes of all events. Asking it for a number or an
  /// address then has the module recorded event by event.
  class Extent {
   public:
    constexpr Extent() = default;
    constexpr Extent(Index size) : capacity_(size) {}
    constexpr Extent(Index capacity, Index const* size_on_device) : on_device_(size_on_device), capacity_(capacity) {}

    /// The most elements there can be; the size itself, unless that is on the device. See also `capacity_of`.
    constexpr Index capacity() const { return for_one_event("it calls capacity()").capacity_; }

    /// Where the size is held, or null if the host knows it.
    constexpr Index const* device_pointer() const {
      return static_cast<Index const*>(for_one_event("it calls device_pointer()").on_device_);
    }

   private:
    friend struct detail::Overflow;

    constexpr detail::BatchExtent const* batch() const {
      return capacity_ == detail::batch_mark ? static_cast<detail::BatchExtent const*>(on_device_) : nullptr;
    }

    constexpr Extent for_one_event([[maybe_unused]] char const* reason) const {
#if !defined(SLUICE_DEVICE_PASS) && !defined(SLUICE_JIT)
      if (batch()) return detail::of_one_event(*batch(), reason);
#endif
      return *this;
    }

    void const* on_device_ = nullptr;
    Index capacity_ = 0;
    Index is_watched_ = 0;  ///< As wide as the padding, which would have copies go through memory.
  };

  namespace detail {
    constexpr bool fits(Index size, Index capacity) { return size >= 0 && size <= capacity; }

    /// The inside of an extent, for the core.
    struct Overflow {
      /// Spares launches the check of a size whose overflow is reported anyway, or which cannot overflow.
      static constexpr Extent watched(Extent size, bool is_watched = true) {
        size.is_watched_ = is_watched;
        return size;
      }
      static constexpr bool is_watched(Extent size) { return size.is_watched_ != 0; }

      // For the extent of one event. Unlike the public functions, these leave no call in a kernel's loop.
      static constexpr Index capacity(Extent size) { return size.capacity_; }
      static constexpr Index const* count(Extent size) { return static_cast<Index const*>(size.on_device_); }

      /// Gives up recording once, for that reason.
      static constexpr Extent of_one(Extent size, char const* reason) { return size.for_one_event(reason); }

      /// Null for the extent of one event.
      static constexpr BatchExtent const* batch(Extent size) { return size.batch(); }
      static constexpr Extent of_batch(BatchExtent const* batch) {
        Extent size(batch_mark);
        size.on_device_ = batch;
        return size;
      }
    };

    /// A size past the capacity counts as 0, so that dependent kernels skip the event until the host reports it.
    SLUICE_KERNEL Index resolve(Extent extent) {
      if (!Overflow::count(extent)) return Overflow::capacity(extent);
      Index const size = *Overflow::count(extent);
      return fits(size, Overflow::capacity(extent)) ? size : 0;
    }
  }  // namespace detail
}  // namespace sluice
