#pragma once

#include <cstdint>

#include "HeterogeneousCore/Jit/src/embedded/CheckedView.h"
#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Kernel/interface/detail/Segments.h"

namespace sluice::detail {
  /// The arguments of a kernel that is compiled at run time follow its extent as words, so that the host can lay them
  /// out without knowing their types at compile time. A view takes three, and anything else one.
  struct Word {
    template <class T>
    SLUICE_KERNEL T* pointer() const {
      return reinterpret_cast<T*>(bits);
    }

    template <class T>
    SLUICE_KERNEL T value() const {
      if constexpr (std::is_same_v<T, double>) {
        return bit_cast<double>(bits);
      } else if constexpr (std::is_same_v<T, float>) {
        return bit_cast<float>(static_cast<std::uint32_t>(bits));
      } else {
        return static_cast<T>(bits);
      }
    }

    SLUICE_KERNEL Check check() const { return {pointer<std::int64_t>(), nullptr}; }

    /// Puts a view's size in the place of its address on the device, so that no row reads it again. Returns the size.
    SLUICE_KERNEL static Index resolve_size(Word* three) {
      Index const size = resolve({three[1].value<Index>(), three[2].pointer<Index const>()});
      three[2].bits = size;
      return size;
    }

#ifdef SLUICE_JIT
    /// After `resolve_size`. `check` is the word that a wrong index fails into.
    template <class T>
    SLUICE_KERNEL static View<T> view(Word const* three, Word check, Index row, bool holds_row) {
      return {three[0].pointer<T>(),
              three[2].value<Index>(),
              three[1].value<Index>(),
              {check.pointer<std::int64_t>(), row, true, holds_row}};
    }
#endif

    std::uint64_t bits;
  };

  /// A word for each event of a batch: an address, a value that all share, or the capacity that `offsets` give.
  struct SegmentedWord {
    static constexpr std::int64_t capacity = -2;  ///< As the stride.

    SLUICE_KERNEL Word at(Index event) const {
      if (words.stride != capacity) return {reinterpret_cast<std::uint64_t>(words.at(event))};
      return {static_cast<std::uint64_t>(words.offsets[event + 1] - words.offsets[event])};
    }

    Addresses words;
  };

  /// As many as fit into a CUDA kernel's parameters.
#define SLUICE_MOST_SEGMENTED_WORDS 160
}  // namespace sluice::detail
