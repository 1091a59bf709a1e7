#pragma once

#include <bit>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Index.h"

// As in <bit>, whose own functions a GPU cannot run.

namespace sluice {
  SLUICE_KERNEL int popcount(std::uint32_t bits) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::popcount(bits);
#else
    return std::popcount(bits);
#endif
  }

  /// The upper half of the product's 128 bits.
  SLUICE_KERNEL std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::multiply_high(a, b);
#else
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::uint64_t>(Wide{a} * b >> 64);
#endif
  }

  SLUICE_KERNEL int countr_zero(std::uint32_t bits) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::countr_zero(bits);
#else
    return std::countr_zero(bits);
#endif
  }
}  // namespace sluice
