#pragma once

#include <functional>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  /// When upstream runs out, calls your function with the size, and tries again for as long as that returns true.
  /// The function may free blocks, so put this adaptor on top: the resources above it might hold their locks.
  class FailureCallbackAdaptor final : public LayeredResource {
   public:
    FailureCallbackAdaptor(std::shared_ptr<MemoryResource> upstream, std::function<bool(std::size_t)> on_failure)
        : LayeredResource(std::move(upstream)), on_failure_(std::move(on_failure)) {
      if (!on_failure_) throw Error("a failure callback adaptor needs its function");
    }

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override {
      while (true) {
        try {
          return upstream().allocate(bytes, stream);
        } catch (OutOfMemory const&) {
          if (!on_failure_(bytes)) throw;
        }
      }
    }

    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override {
      upstream().deallocate(data, bytes, stream);
    }

    std::function<bool(std::size_t)> on_failure_;
  };
}  // namespace sluice
