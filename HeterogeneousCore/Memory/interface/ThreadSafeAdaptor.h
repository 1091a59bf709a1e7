#pragma once

#include <mutex>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Lets many threads share a resource that takes no lock, such as a `CachingResource`.
  class ThreadSafeAdaptor final : public LayeredResource {
   public:
    explicit ThreadSafeAdaptor(std::shared_ptr<MemoryResource> upstream) : LayeredResource(std::move(upstream)) {}

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override {
      std::scoped_lock const lock(mutex_);
      return upstream().allocate(bytes, stream);
    }

    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override {
      std::scoped_lock const lock(mutex_);
      upstream().deallocate(data, bytes, stream);
    }

    std::mutex mutex_;
  };
}  // namespace sluice
