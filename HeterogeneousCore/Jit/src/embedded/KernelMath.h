#pragma once

#include "HeterogeneousCore/Jit/src/embedded/Word.h"
#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Kernel/interface/Hyperbolic.h"
#include "HeterogeneousCore/Kernel/interface/Power.h"
#include "HeterogeneousCore/Kernel/interface/Trigonometry.h"

// The home of users' functions. Here a plain `sin` is Sluice's, and not CUDA's, which has other bits.
namespace sluice::user {
  using std::fabs, std::isfinite, std::isinf, std::isnan;  // NOLINT(misc-unused-using-decls)
}
