#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::detail {
  /// A sum of floats as one long fixed-point integer. Nothing is rounded, so the order of the additions cannot matter.
  ///
  /// Each word is a digit of 32 bits with room for 2^31 carries. Two more count infinities by sign; NaN counts as both.
  template <class Float>
  struct ExactSum {
    using Limits = std::numeric_limits<Float>;
    static constexpr int digit_bits = 32;
    /// The lowest bit of the lowest digit is 2 to this power.
    static constexpr int least_exponent = Limits::min_exponent - Limits::digits;
    static constexpr int digits = (Limits::max_exponent - least_exponent) / digit_bits + 2;
    static constexpr int words = digits + 2;

    SLUICE_KERNEL static void add(std::int64_t* sum, Float value) {
      constexpr int fraction_bits = Limits::digits - 1;
      constexpr std::uint64_t not_finite = 2 * Limits::max_exponent - 1;
      std::uint64_t const bits = bit_cast<std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>>(value);
      bool const negative = bits >> (8 * sizeof(Float) - 1) != 0;
      std::uint64_t const exponent = bits >> fraction_bits & not_finite;
      std::uint64_t significand = bits & ((std::uint64_t{1} << fraction_bits) - 1);
      if (exponent == not_finite) {
        if (!negative || significand != 0) atomic_add(sum[digits], 1);
        if (negative || significand != 0) atomic_add(sum[digits + 1], 1);
        return;
      }
      if (exponent != 0) significand |= std::uint64_t{1} << fraction_bits;
      std::uint64_t const position = exponent == 0 ? 0 : exponent - 1;
      std::uint64_t const shift = position % digit_bits;
      auto part = static_cast<std::uint32_t>(significand << shift);
      std::uint64_t rest = significand >> (digit_bits - shift);
      for (auto* digit = sum + position / digit_bits; part != 0 || rest != 0; ++digit) {
        if (part != 0) atomic_add(*digit, negative ? -std::int64_t{part} : std::int64_t{part});
        part = static_cast<std::uint32_t>(rest);
        rest >>= digit_bits;
      }
    }
  };
}  // namespace sluice::detail
