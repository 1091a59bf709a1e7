#include "HeterogeneousCore/Memory/interface/AsyncResource.h"

#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/src/Pool.h"

namespace sluice {
  struct AsyncResource::State {
    std::unique_ptr<detail::DriverPool> driver;
    DirectResource direct;
    std::unique_ptr<detail::Pool> stand_in = nullptr;
  };

  AsyncResource::AsyncResource(Device device, std::size_t release_threshold)
      : MemoryResource(device, MemoryKind::device),
        state_(new State{device.impl().make_pool(release_threshold), DirectResource(device)}) {
    if (uses_driver_pool()) return;
    state_->stand_in =
        std::make_unique<detail::Pool>(state_->direct, detail::Pool::Sizes{.release_threshold = release_threshold});
  }

  AsyncResource::~AsyncResource() = default;

  bool AsyncResource::uses_driver_pool() const { return state_->driver != nullptr; }

  std::size_t AsyncResource::held_bytes() const {
    return uses_driver_pool() ? state_->driver->held_bytes() : state_->stand_in->held_bytes();
  }

  void* AsyncResource::do_allocate(std::size_t bytes, Stream const& stream) {
    return uses_driver_pool() ? state_->driver->allocate(bytes, *stream.submit())
                              : state_->stand_in->allocate(bytes, stream);
  }

  void AsyncResource::do_deallocate(void* data, std::size_t, Stream const& stream) noexcept {
    try {
      if (uses_driver_pool()) return state_->driver->deallocate(data, *stream.submit());
      state_->stand_in->deallocate(data, stream);
    } catch (...) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses, and waits report that
    }
  }
}  // namespace sluice
