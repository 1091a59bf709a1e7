#pragma once

#include <cstdint>
#include <span>

// The baselines that are written by hand check their results with this too, so it uses nothing of Sluice's.
namespace sluice {
  /// The source repeats this many different events.
  inline constexpr std::int32_t ring_events = 4096;

  /// Whether consecutive events have passed that many steps. The first starts at `values`, and has the place `first` in
  /// the ring.
  [[gnu::always_inline]] inline bool are_right_inline(float const* values, std::span<std::int32_t const> offsets,
                                                      std::int32_t first, std::int32_t steps) {
    constexpr std::int32_t few = 8;
    std::int32_t wrong[few] = {};
    std::int32_t const end = offsets.back();
    for (std::size_t event = 0; event + 1 < offsets.size(); ++event) {
      float const* const own = values + (offsets[event] - offsets.front());
      std::int32_t const size = offsets[event + 1] - offsets[event];
      auto const start = static_cast<std::int32_t>((first + event) % ring_events) + steps;
      if (size <= few && end - offsets[event] >= few) {
        // One vector, and no loop whose length the processor has to guess.
#pragma GCC unroll 1
        for (std::int32_t i = 0; i < few; ++i) wrong[i] |= (own[i] != static_cast<float>(start + i)) & (i < size);
      } else {
        std::int32_t any = 0;
        for (std::int32_t i = 0; i < size; ++i) any |= own[i] != static_cast<float>(start + i);
        if (any != 0) return false;
      }
    }
    std::int32_t any = 0;
    for (auto const lane : wrong) any |= lane;
    return any == 0;
  }

#ifdef __x86_64__
  [[gnu::target("avx2")]] inline bool are_right_in_avx2(float const* values, std::span<std::int32_t const> offsets,
                                                        std::int32_t first, std::int32_t steps) {
    return are_right_inline(values, offsets, first, steps);
  }
#endif

  inline bool are_right(float const* values, std::span<std::int32_t const> offsets, std::int32_t first,
                        std::int32_t steps) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return are_right_in_avx2(values, offsets, first, steps);
#endif
    return are_right_inline(values, offsets, first, steps);
  }
}  // namespace sluice
