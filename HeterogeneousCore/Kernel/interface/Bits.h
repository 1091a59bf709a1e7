#pragma once

#include <bit>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Index.h"

// As in <bit>, whose own functions a GPU cannot run.

namespace sluice {
  SLUICE_KERNEL int popcount(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return std::popcount(bits);
#endif
  }

  SLUICE_KERNEL int countr_zero(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __clz(static_cast<int>(__brev(bits)));
#else
    return std::countr_zero(bits);
#endif
  }
}  // namespace sluice
