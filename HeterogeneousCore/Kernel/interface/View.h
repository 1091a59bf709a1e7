#pragma once

#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Extent.h"
#include "HeterogeneousCore/Kernel/interface/detail/Bounds.h"

// Code that is compiled at run time has a view of its own, which always checks.
#ifndef SLUICE_JIT
namespace sluice {
  /// Elements that the code holding the view may read, and write unless `T` is const. It owns nothing.
  ///
  /// With `--debug`, and in kernels on `emulated`, each index is checked: against the size if `T` is const, and else
  /// against the capacity, since the size may have yet to be counted.
  template <class T>
  class View {
   public:
    constexpr View() = default;
    constexpr View(T* data, Extent size, bool checked = false)
        : data_(data),
          size_on_device_(detail::Overflow::count(size)),
          capacity_(detail::Overflow::capacity(size)),
          checked_(checked) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    constexpr View(View<Mutable> const& other) : View(other.data_, other.extent(), other.checked_) {}

    SLUICE_KERNEL T& operator[](Index i) const {
      if (checked_) i = detail::check_bounds(i, index_limit());
      return detail::checked_cell(data_, i, checked_ && capacity_ == 0);
    }

    SLUICE_KERNEL Index size() const { return detail::resolve(extent()); }
    SLUICE_KERNEL Index capacity() const { return capacity_; }
    SLUICE_KERNEL T* data() const { return data_; }
    SLUICE_KERNEL T* begin() const { return data_; }
    SLUICE_KERNEL T* end() const { return data_ + size(); }

    SLUICE_KERNEL View subview(Index first, Index count) const {
      if (checked_ && count != 0) {
        first = detail::check_bounds(first, capacity_);
        Index const last = count > 0 && count <= max_index - first ? first + count - 1 : count;
        count = detail::check_bounds(last, capacity_) == last ? count : 0;
      }
      return {data_ + first, count, checked_};
    }

    // For `launch`. Where `checked` is a constant, the checks cost nothing.
    constexpr Extent extent() const { return {capacity_, size_on_device_}; }
    using PackedForLaunch = View;
    View pack() const { return *this; }
    SLUICE_KERNEL static View unpack(View const& packed, bool checked) {
      return {packed.data_, packed.extent(), checked};
    }

   private:
    template <class>
    friend class View;

    SLUICE_KERNEL Index index_limit() const {
      if (!std::is_const_v<T> || !size_on_device_) return capacity_;
      // A size that is past the capacity is reported by itself.
      return detail::fits(*size_on_device_, capacity_) ? *size_on_device_ : capacity_;
    }

    T* data_ = nullptr;
    Index const* size_on_device_ = nullptr;
    Index capacity_ = 0;
    bool checked_ = false;
  };
}  // namespace sluice
#endif
