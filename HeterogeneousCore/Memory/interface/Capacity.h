#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include "HeterogeneousCore/Memory/interface/detail/BatchHandles.h"

namespace sluice {
  namespace detail {
    [[noreturn]] SLUICE_API void throw_bad_size(std::int64_t size);

    // New offsets for a batch: write them to the span, and pass that on.
    SLUICE_API std::span<Index> begin_offsets(BatchRecorder& recorder);
    SLUICE_API Extent end_offsets(BatchRecorder& recorder, std::span<Index const> offsets, std::int64_t total);
  }  // namespace detail

  /// The size as an `Index`. Throws if it is negative or too large for one.
  inline Index checked_size(std::int64_t size) {
    if (size < 0 || size > max_index) detail::throw_bad_size(size);
    return static_cast<Index>(size);
  }

  /// A size that the host knows for each event, and does not show. Computing with it, and not with the number that
  /// `capacity()` gives, lets a module be recorded once for a whole batch. It converts to an `Extent`.
  class Capacity {
   public:
    Capacity(Index size) : size_(size) {}
    SLUICE_API explicit Capacity(Extent size);

    operator Extent() const { return size_; }

    /// `f(capacity)` for each event. `f` is called at once, also for events that are empty or were rejected. It has no
    /// side effects, and gives an integer from 0 to `max_index`.
    template <std::invocable<Index> F>
    Capacity map(F f) const {
      return zip(0, [&](Index own, Index) { return f(own); });
    }

    /// The same for `f(capacity, other_capacity)`.
    template <std::invocable<Index, Index> F>
    Capacity zip(Capacity other, F f) const {
      auto const first = sizes();
      auto const second = other.sizes();
      auto const at = [&](Index event) { return checked_size(f(first.capacity_at(event), second.capacity_at(event))); };
      auto const* const batch = first.offsets ? this->batch() : other.batch();
      if (!batch) return at(0);
      auto const offsets = detail::begin_offsets(*batch->recorder);
      std::int64_t total = 0;
      for (Index event = 0; event + 1 < std::ssize(offsets); ++event) {
        offsets[event + 1] = static_cast<Index>(total += at(event));
      }
      return Capacity(detail::end_offsets(*batch->recorder, offsets, total));
    }

    friend Capacity operator+(Capacity a, Capacity b) {
      return a.zip(b, [](std::int64_t x, std::int64_t y) { return x + y; });
    }

    friend Capacity operator*(Capacity a, Capacity b) {
      return a.zip(b, [](std::int64_t x, std::int64_t y) { return x * y; });
    }

    // For the core.
    detail::BatchExtent const* batch() const { return detail::Overflow::batch(size_); }
    detail::Offsets const* offsets() const { return batch() ? batch()->offsets : nullptr; }
    /// At least the capacity of each event.
    Index largest() const { return batch() ? offsets()->largest : detail::Overflow::capacity(size_); }
    detail::Sizes sizes() const { return {batch() ? offsets()->on_host : nullptr, {}, largest()}; }

   private:
    Extent size_;
  };

  /// The capacity of an extent, a span or a table.
  template <class Sized>
  Capacity capacity_of(Sized const& sized) {
    if constexpr (std::convertible_to<Sized, Extent>) {
      Extent const size = sized;
      return detail::Overflow::batch(size) ? Capacity(size) : Capacity(detail::Overflow::capacity(size));
    } else {
      return capacity_of(sized.size());
    }
  }

  namespace detail {
    SLUICE_API Extent batch_extent(Capacity capacity, CellAddress counts);
    SLUICE_API bool is_less_in_batch(Capacity a, Capacity b);

    /// With a null address, the size is the capacity.
    inline Extent extent_of(Capacity capacity, CellAddress counts) {
      if (capacity.batch() || counts.batch()) return batch_extent(capacity, counts);
      return {capacity.largest(), static_cast<Index const*>(counts.pointer)};
    }

    /// Whether `a` is less than `b` for any event that the module runs on.
    inline bool is_ever_less(Capacity a, Capacity b) {
      if (a.offsets() == b.offsets()) return a.largest() < b.largest();
      return is_less_in_batch(a, b);
    }

    inline bool ever_differ(Capacity a, Capacity b) { return is_ever_less(a, b) || is_ever_less(b, a); }

    /// `map` for a function that never falls. It does no work for each event if all get the same.
    template <class F>
    Capacity map_rising(Capacity capacity, F f) {
      return f(0) == f(capacity.largest()) ? Capacity(f(0)) : capacity.map(f);
    }

    /// Whether `other` overflows whenever `size` does.
    inline bool overflow_shows_in(Extent size, Extent other) {
      return count_of(size) == count_of(other) && !is_ever_less(capacity_of(size), capacity_of(other));
    }
  }  // namespace detail
}  // namespace sluice
