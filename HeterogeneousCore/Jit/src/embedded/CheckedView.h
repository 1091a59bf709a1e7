#pragma once

// `View` as code that is compiled at run time has it. An index outside the size of an argument fails the event, and
// unlike a device fault it leaves the device usable.

#include <type_traits>

#include "HeterogeneousCore/Jit/src/embedded/IndexFault.h"
#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Kernel/interface/Extent.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"

#ifdef SLUICE_JIT
namespace sluice {
  namespace detail {
    /// Ends the present row, and the later ones of this thread. A device that cannot do that returns.
    SLUICE_KERNEL void stop_rows();

#ifdef SLUICE_DEVICE_PASS
    inline constexpr bool can_stop_rows = Gpu::can_stop;
#else
    inline constexpr bool can_stop_rows = true;
#endif

    /// What a row that cannot be stopped gets for a wrong index.
    template <class T>
    SLUICE_KERNEL T& spare_cell() {
#ifdef SLUICE_DEVICE_PASS
      return Gpu::block_shared<std::remove_const_t<T>>() = {};
#else
      __builtin_unreachable();
#endif
    }

    struct IndexGuard {
      SLUICE_KERNEL void fail(Index index) const {
        // A row that goes on reports its first wrong index, as one that stops does.
        if (can_stop_rows || IndexFault::unpack(atomic_load(*least)).row != row) {
          atomic_min(*least, IndexFault{row, index}.pack());
        }
        stop_rows();
        if constexpr (can_stop_rows) __builtin_unreachable();
      }

      std::int64_t* least = nullptr;  ///< The word of the program's check.
      Index row = 0;
      bool checks = false;     ///< Not for a view that the function makes of its own memory.
      bool holds_row = false;  ///< The view is known to reach `row`. As a constant, it makes `view[i]` cost nothing.
    };
  }  // namespace detail

  template <class T>
  class View {
   public:
    constexpr View() = default;
    constexpr View(T* data, Extent size, bool /*checked*/ = false)
        : View(data, size.device_pointer() ? detail::resolve(size) : size.capacity(), size.capacity(), {}) {}
    constexpr View(T* data, Index size, Index capacity, detail::IndexGuard guard)
        : data_(data), size_(size), capacity_(capacity), guard_(guard) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    constexpr View(View<Mutable> const& other) : View(other.data_, other.size_, other.capacity_, other.guard_) {}

    SLUICE_KERNEL T& operator[](Index i) const {
      [[maybe_unused]] bool const is_inside = (guard_.holds_row && i == guard_.row) || check(i);
      if constexpr (!detail::can_stop_rows) {
        if (!is_inside) return detail::spare_cell<T>();
      }
      return data_[i];
    }

    /// A wide index must not wrap around into the view.
    template <std::integral Wide>
      requires(sizeof(Wide) > sizeof(Index))
    SLUICE_KERNEL T& operator[](Wide i) const {
      if (static_cast<Index>(i) != i) return (*this)[i > 0 ? max_index : -max_index - 1];
      return (*this)[static_cast<Index>(i)];
    }

    SLUICE_KERNEL Index size() const { return size_; }
    SLUICE_KERNEL Index capacity() const { return capacity_; }
    SLUICE_KERNEL T* data() const { return data_; }
    SLUICE_KERNEL T* begin() const { return data_; }
    SLUICE_KERNEL T* end() const { return data_ + size_; }

    SLUICE_KERNEL View subview(Index first, Index count) const {
      if (count != 0 && !(check(first) && check(count < 0 ? count : first + min(count - 1, max_index - first))))
        count = 0;
      return {data_ + first, count, count, {guard_.least, guard_.row, guard_.checks}};
    }

   private:
    template <class>
    friend class View;

    SLUICE_KERNEL bool check(Index i) const {
      if (!guard_.checks || static_cast<unsigned>(i) < static_cast<unsigned>(size_)) return true;
#ifdef SLUICE_WATCHED
      detail::watch::out_of_bounds(i, size_);
#else
      guard_.fail(i);
      return false;
#endif
    }

    T* data_ = nullptr;
    Index size_ = 0;
    Index capacity_ = 0;
    detail::IndexGuard guard_;
  };
}  // namespace sluice
#endif
