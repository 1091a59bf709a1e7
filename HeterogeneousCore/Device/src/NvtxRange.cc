#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"

// It comes with the CUDA toolkit.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
static void nvtxInitialize(void const*) {}
static void nvtxRangePushA(char const*) {}
static void nvtxRangePop() {}
#endif

namespace sluice::detail {
  NvtxRange::NvtxRange(char const* name) {
    // By itself NVTX would fill its table of functions while other threads read it.
    [[maybe_unused]] static bool const initialised = (nvtxInitialize(nullptr), true);
    nvtxRangePushA(name);
  }

  NvtxRange::~NvtxRange() { nvtxRangePop(); }
}  // namespace sluice::detail
