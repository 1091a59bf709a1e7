#pragma once

#include "HeterogeneousCore/Memory/interface/DirectResource.h"

namespace sluice {
  /// Memory that moves between the host and the device when it is touched (`cudaMallocManaged`). The host may use a
  /// block while no pending work does. Other back ends give their ordinary memory, which the host can reach too.
  class SLUICE_API ManagedResource final : public DirectResource {
   public:
    /// If it `prefetches`, each new block is moved to the device, which spares its first kernel the page faults.
    explicit ManagedResource(Device device, bool prefetches = true) : DirectResource(device), prefetches_(prefetches) {}

    /// These move managed memory in the order of the stream.
    static void prefetch_to_device(void const* data, std::size_t bytes, Stream const& stream);
    static void prefetch_to_host(void const* data, std::size_t bytes, Stream const& stream);

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;

    bool prefetches_;
  };
}  // namespace sluice
