#pragma once

#include "HeterogeneousCore/Jit/src/embedded/Word.h"

// Each program brings a header of this name, which the compiler sees in place of this one.

namespace sluice::detail {
  SLUICE_KERNEL Index resolve_sizes(Word*) { return max_index; }
  SLUICE_KERNEL void run_program(Index, Word const*, bool /*holds_row*/) {}
}  // namespace sluice::detail
