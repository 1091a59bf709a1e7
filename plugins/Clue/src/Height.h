#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::clue {
  /// Orders hits by density, and then by index. On a little-endian CPU its 64 bits, as a signed integer, do so too.
  struct alignas(8) Height {
    Index index;
    std::int32_t density;  ///< Rises with `rho`.
  };

  SLUICE_KERNEL Height height_of(float rho, Index index) {
    auto const bits = bit_cast<std::int32_t>(rho);
    // Both zeros give 0, and no `rho` gives the least integer, so the searches may subtract 1.
    return {index, bits < 0 ? -(bits & INT32_MAX) : bits};
  }
}  // namespace sluice::clue
