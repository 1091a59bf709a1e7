#pragma once

#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Extent.h"

namespace sluice {
  /// Elements that the code holding the view may read, and write unless `T` is const. It owns nothing.
  template <class T>
  class View {
   public:
    constexpr View() = default;
    constexpr View(T* data, Extent size) : data_(data), extent_(size) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    constexpr View(View<Mutable> const& other) : data_(other.data_), extent_(other.extent_) {}

    SLUICE_KERNEL T& operator[](Index i) const { return data_[i]; }
    SLUICE_KERNEL Index size() const { return detail::resolve(extent_); }
    SLUICE_KERNEL T* data() const { return data_; }
    SLUICE_KERNEL T* begin() const { return data_; }
    SLUICE_KERNEL T* end() const { return data_ + size(); }

   private:
    template <class>
    friend class View;

    T* data_ = nullptr;
    Extent extent_;
  };
}  // namespace sluice
