#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "HeterogeneousCore/Kernel/interface/View.h"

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

    template <class T>
    SLUICE_KERNEL static View<T> view(Word const* three, bool checked) {
      return {three[0].pointer<T>(), {three[1].value<Index>(), three[2].pointer<Index const>()}, checked};
    }

    std::uint64_t bits;
  };
}  // namespace sluice::detail
