#pragma once

#include "HeterogeneousCore/Memory/interface/DirectResource.h"

namespace sluice {
  /// Pins each block of host memory by itself, which is slow: put a cache or a pool over it.
  class PinnedResource final : public DirectResource {
   public:
    explicit PinnedResource(Device device) : DirectResource(device, MemoryKind::pinned) {}
  };
}  // namespace sluice
