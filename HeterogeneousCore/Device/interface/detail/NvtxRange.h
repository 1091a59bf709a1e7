#pragma once

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  /// Names a stretch of the calling thread's work for NVIDIA's profilers. Without one it costs next to nothing.
  class SLUICE_API NvtxRange {
   public:
    explicit NvtxRange(char const* name);
    ~NvtxRange();
    NvtxRange(NvtxRange const&) = delete;
    NvtxRange& operator=(NvtxRange const&) = delete;
  };
}  // namespace sluice::detail
