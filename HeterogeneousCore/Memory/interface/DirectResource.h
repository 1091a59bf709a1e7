#pragma once

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Asks the back end for each block (`cudaMalloc`, `cudaHostAlloc`). A free waits for its stream.
  class SLUICE_API DirectResource : public MemoryResource {
   public:
    explicit DirectResource(Device device, MemoryKind kind = MemoryKind::device) : MemoryResource(device, kind) {}

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;
  };
}  // namespace sluice
