#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Math.h"

// Turns numbers into unsigned ones that sort as they do.

namespace sluice::detail {
  template <class T>
  inline constexpr int bits_of = 8 * sizeof(T);

  /// An unsigned number, no wider than `key`, that rises in the order of `Less` or `Greater`.
  template <class T>
  SLUICE_KERNEL auto ordered_bits(T key, bool falling) {
    using Bits = std::conditional_t<sizeof(T) <= sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
    constexpr Bits sign = Bits{1} << (bits_of<T> - 1);
    constexpr Bits all = sign | (sign - 1);
    Bits const flip = falling ? all : 0;
    if constexpr (std::floating_point<T>) {
      auto const bits = bit_cast<Bits>(key);
      Bits const magnitude = bits & ~sign;
      if (magnitude > bit_cast<Bits>(std::numeric_limits<T>::infinity())) return all;
      return (bits & sign ? sign - magnitude : sign + magnitude) ^ flip;
    } else {
      return ((static_cast<Bits>(key) & all) ^ (std::is_signed_v<T> ? sign : 0)) ^ flip;
    }
  }

  template <class T>
  using KeyWord = std::conditional_t<sizeof(T) == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;

  /// What the bits of a 32-bit or 64-bit key mean, so that one compiled kernel sorts all numbers of a width.
  /// It is aligned so that it moves as one word.
  struct alignas(4) KeyOrder {
    template <class T>
    static constexpr KeyOrder of(bool falling) {
      return {std::floating_point<T>, std::is_signed_v<T>, falling};
    }

    /// As `ordered_bits`.
    template <class Word>
    SLUICE_KERNEL Word operator()(Word key) const {
      using Float = std::conditional_t<sizeof(Word) == sizeof(float), float, double>;
      if (is_float) return ordered_bits(bit_cast<Float>(key), is_falling);
      return is_signed ? ordered_bits(static_cast<std::make_signed_t<Word>>(key), is_falling)
                       : ordered_bits(key, is_falling);
    }

    bool is_float;
    bool is_signed;
    bool is_falling;
  };
}  // namespace sluice::detail
