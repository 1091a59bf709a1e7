#include "HeterogeneousCore/Device/interface/NvtxRange.h"

// It comes with the CUDA toolkit.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
static void nvtxRangePushA(char const*) {}
static void nvtxRangePop() {}
#endif

namespace sluice::detail {
  NvtxRange::NvtxRange(char const* name) { nvtxRangePushA(name); }

  NvtxRange::~NvtxRange() { nvtxRangePop(); }
}  // namespace sluice::detail
