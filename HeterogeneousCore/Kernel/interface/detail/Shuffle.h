#pragma once

#include <cstdint>
#include <numeric>

namespace sluice::detail {
  /// One step of SplitMix64.
  constexpr std::uint64_t next_random(std::uint64_t& state) {
    std::uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// Calls `f` with each of 0 to `count - 1` once, in an order drawn from `state`, using no memory.
  template <class F>
  void for_each_shuffled(std::uint64_t count, std::uint64_t& state, F&& f) {
    if (count == 0) return;
    std::uint64_t step = next_random(state) % count;
    while (std::gcd(step, count) != 1) ++step;
    std::uint64_t i = next_random(state) % count;
    for (std::uint64_t done = 0; done < count; ++done) {
      f(i);
      i = i + step >= count ? i + step - count : i + step;
    }
  }
}  // namespace sluice::detail
