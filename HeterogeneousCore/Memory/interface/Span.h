#pragma once

#include <span>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/View.h"
#include "HeterogeneousCore/Memory/interface/Capacity.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  namespace detail {
    /// The base of what stands for device memory on the host, and turns into a view or a pointer inside `launch`.
    struct Handle {};

    [[noreturn]] SLUICE_API void throw_bad_subspan(Index first, Index count, Index capacity);
    [[noreturn]] SLUICE_API void throw_larger_size(Extent asked, Extent held);

    inline void check_subspan(Index first, Index count, Index capacity) {
      if (first < 0 || count < 0 || count > capacity - first) throw_bad_subspan(first, count, capacity);
    }
  }  // namespace detail

  /// Elements in device memory. It owns nothing and gives no element access, so host code cannot read them by
  /// mistake. A kernel receives it as a `View<T>` or as a `T*`.
  template <class T>
  class DeviceSpan : public detail::Handle {
   public:
    using value_type = T;

    DeviceSpan() = default;
    /// Wraps device memory from anywhere.
    explicit DeviceSpan(T* device_pointer, Extent size) : data_(device_pointer), size_(size) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    DeviceSpan(DeviceSpan<Mutable> const& other) : data_(other.address()), size_(other.size()) {}

    Extent size() const { return size_; }
    Index capacity() const { return size_.capacity(); }

    /// For native calls.
    T* device_pointer() const {
      return static_cast<T*>(detail::address_for_one_event(data_, "it calls device_pointer()"));
    }

    DeviceSpan subspan(Index first, Index count) const {
      detail::check_subspan(first, count,
                            detail::Overflow::capacity(detail::Overflow::of_one(size_, "it takes a subspan")));
      return at(detail::shifted(data_, first * std::ptrdiff_t{sizeof(T)}), count);
    }

    /// The same memory with another size, whose capacity must not be larger.
    DeviceSpan with_size(Extent size) const {
      if (detail::is_ever_less(capacity_of(size_), capacity_of(size))) detail::throw_larger_size(size, size_);
      return at(data_, size);
    }

    // For the core.
    detail::CellAddress address() const { return data_; }
    static DeviceSpan at(detail::CellAddress address, Extent size) {
      // Member by member: g++ would copy each struct through memory, with a load that has to wait for its stores.
      DeviceSpan span;
      span.data_.pointer = address.pointer;
      span.data_.mark = address.mark;
      span.size_ = size;
      return span;
    }

    /// For `launch`.
    template <class Parameter>
    Parameter as_argument() const {
      if constexpr (std::is_pointer_v<Parameter>) {
        return device_pointer();
      } else {
        static_assert(std::is_convertible_v<View<T>, Parameter>,
                      "a kernel takes device memory as a View or a pointer of its own type, and an input as const");
        return View<T>(device_pointer(), size_);
      }
    }

   private:
    detail::CellAddress data_;
    Extent size_;
  };

  /// One value in device memory.
  template <class T>
  class DeviceScalar : public DeviceSpan<T> {
   public:
    explicit DeviceScalar(T* device_pointer) : DeviceSpan<T>(device_pointer, 1) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    DeviceScalar(DeviceScalar<Mutable> const& other) : DeviceSpan<T>(other) {}

    /// For the core.
    static DeviceScalar at(detail::CellAddress address) {
      DeviceScalar scalar(nullptr);
      static_cast<DeviceSpan<T>&>(scalar) = DeviceSpan<T>::at(address, 1);
      return scalar;
    }
  };

  /// The size that a kernel writes to the first element of `count`, and that is at most `capacity`.
  template <class T>
    requires std::is_same_v<T const, Index const>
  Extent size_on_device(DeviceSpan<T> const& count, Capacity capacity) {
    detail::check_subspan(0, 1, count.capacity());
    return detail::extent_of(capacity, count.address());
  }

  /// Elements in pinned host memory, which copies reach without staging. It owns nothing.
  template <class T>
  class PinnedSpan : public View<T> {
   public:
    using value_type = T;

    PinnedSpan() = default;
    /// `data` must be pinned.
    explicit PinnedSpan(T* data, Index size) : View<T>(data, size) {}

    PinnedSpan subspan(Index first, Index count) const {
      detail::check_subspan(first, count, this->size());
      return PinnedSpan(this->data() + first, count);
    }
  };

  namespace detail {
    /// The element type of a contiguous range. Going through `std::span` spares each module the header <ranges>.
    template <class Range>
    using ElementOf = typename decltype(std::span(std::declval<Range const&>()))::value_type;
  }  // namespace detail
}  // namespace sluice
