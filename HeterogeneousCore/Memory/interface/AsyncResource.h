#pragma once

#include <cstdint>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Device memory from a pool of the driver's (`cudaMallocAsync`). Where there is none, Sluice's own pool stands in.
  class SLUICE_API AsyncResource final : public MemoryResource {
   public:
    /// While the pool holds more than `release_threshold`, it gives idle memory back.
    explicit AsyncResource(Device device, std::size_t release_threshold = SIZE_MAX);
    ~AsyncResource() override;

    bool uses_driver_pool() const;

    /// Live and idle memory together.
    std::size_t held_bytes() const;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
