#pragma once

#include "HeterogeneousCore/Launch/interface/WideForm.h"
#include "plugins/Clue/src/Neighbours.h"
#include "plugins/Clue/src/StableSort.h"

// The kernels for which AVX-512 pays. In a space with a period it would not, since each hit is searched for alone.

#define SLUICE_CLUE_WIDEN(kernel, ...)                                      \
  template <>                                                               \
  inline constexpr auto wide_form<clue::kernel<clue::Space<__VA_ARGS__>>> = \
      clue::kernel<clue::Space<__VA_ARGS__>, WideStrip>

namespace sluice {
  SLUICE_CLUE_WIDEN(find_tiles, float, 2, true);
  SLUICE_CLUE_WIDEN(find_tiles, float, 3, true);

  SLUICE_CLUE_WIDEN(find_density, float, 2, true);
  SLUICE_CLUE_WIDEN(find_density, float, 3, true);
  SLUICE_CLUE_WIDEN(find_density, double, 2, true);
  SLUICE_CLUE_WIDEN(find_density, double, 3, true);

  SLUICE_CLUE_WIDEN(find_nearest_higher, float, 2, true);
  SLUICE_CLUE_WIDEN(find_nearest_higher, float, 3, true);
  SLUICE_CLUE_WIDEN(find_nearest_higher, double, 2, true);
  SLUICE_CLUE_WIDEN(find_nearest_higher, double, 3, true);
}  // namespace sluice

#undef SLUICE_CLUE_WIDEN
