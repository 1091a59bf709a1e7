#include "HeterogeneousCore/Memory/interface/PoolResource.h"

#include "HeterogeneousCore/Memory/src/Pool.h"

namespace sluice {
  PoolResource::PoolResource(std::shared_ptr<MemoryResource> upstream, std::size_t initial_bytes,
                             std::size_t maximum_bytes)
      : LayeredResource(std::move(upstream)),
        pool_(std::make_unique<detail::Pool>(this->upstream(), detail::Pool::Sizes{initial_bytes, maximum_bytes})) {}

  PoolResource::~PoolResource() = default;

  void PoolResource::release() noexcept { pool_->release(); }

  std::size_t PoolResource::held_bytes() const { return pool_->held_bytes(); }

  void* PoolResource::do_allocate(std::size_t bytes, Stream const& stream) { return pool_->allocate(bytes, stream); }

  void PoolResource::do_deallocate(void* data, std::size_t, Stream const& stream) noexcept {
    pool_->deallocate(data, stream);
  }
}  // namespace sluice
