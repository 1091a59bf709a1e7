#pragma once

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice {
  /// Consecutive elements that one call of a kernel handles together: one on a GPU, up to a vector's worth on a CPU.
  ///
  /// A kernel takes a strip in place of an index when it has an inner loop, which the compiler cannot vectorise across
  /// elements by itself. Its results must not depend on how the elements fall into strips.
  template <Index Width>
  class BasicStrip {
   public:
#if defined(SLUICE_DEVICE_PASS) || defined(SLUICE_WATCHED)
    static constexpr Index width = 1;
#else
    static constexpr Index width = Width;
#endif

    constexpr BasicStrip(Index first, Index size) : first_(first), size_(size) {}

    SLUICE_KERNEL Index first() const { return first_; }
    SLUICE_KERNEL Index size() const { return width == 1 ? 1 : size_; }
    SLUICE_KERNEL Index last() const { return first_ + size() - 1; }

    /// The element in a slot. Slots from `size()` on repeat the last, so all `width` of them can be read.
    SLUICE_KERNEL Index operator[](Index slot) const {
      return first_ + (size() == width || slot < size() ? slot : size() - 1);
    }

    /// Calls `f(slot)` for all `width` slots. It becomes vector instructions if `f` does not branch, and works on
    /// local arrays indexed by `slot`.
    template <class F>
    SLUICE_KERNEL static void for_each_slot(F f) {
      // Unrolled first, the loop would escape the vectoriser.
#ifndef SLUICE_DEVICE_PASS
#pragma GCC unroll 1
#endif
      for (Index slot = 0; slot < width; ++slot) f(slot);
    }

   private:
    Index first_;
    Index size_;
  };

  /// The strip that kernels are launched on.
  using Strip = BasicStrip<8>;

  /// The strip of a kernel's `wide_form`, which fills a vector of AVX-512.
  using WideStrip = BasicStrip<16>;
}  // namespace sluice
