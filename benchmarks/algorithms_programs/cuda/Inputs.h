#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace sluice::benchmark {
  inline constexpr Index bins = 256;

  enum class Shape { uniform, skewed, constant, sorted, special };
  inline constexpr std::array shape_names{"uniform", "skewed", "constant", "sorted", "with NaN and -0"};

  /// SplitMix64's finaliser.
  SLUICE_KERNEL std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  /// Floats from 0 to 1, and the bins that they fall into. All NaNs have the same bits, or CUB would order them.
  SLUICE_KERNEL void draw(Index i, Shape shape, View<float> floats, View<Index> integers) {
    auto const bits = scramble(i + std::uint64_t{1});
    float value = static_cast<float>(bits >> 40) * 0x1p-24F;
    if (shape == Shape::skewed) value = value * value * value * value * value * value;
    if (shape == Shape::constant) value = 0.75F;
    if (shape == Shape::sorted) value = static_cast<float>(0.999 * i / floats.size());
    integers[i] = static_cast<Index>(value * bins);
    if (shape == Shape::special && bits % 16 < 3) {
      value = bits % 16 == 0 ? std::numeric_limits<float>::quiet_NaN() : bits % 16 == 1 ? -0.0F : 0.0F;
    }
    floats[i] = value;
  }
}  // namespace sluice::benchmark
