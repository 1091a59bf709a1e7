#pragma once

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

// Each device has one current resource for the whole process. Queues and jobs take their device memory from the one
// that is current when they are made, and keep it alive. Many threads may use it at once, so it must allow that.

namespace sluice {
  /// A `DirectResource` unless another was set.
  SLUICE_API std::shared_ptr<MemoryResource> current_resource(Device device);

  /// Null goes back to the default. Returns the one that was set before, or null.
  /// Throws `Error` unless it gives that device's own memory.
  SLUICE_API std::shared_ptr<MemoryResource> set_current_resource(Device device,
                                                                  std::shared_ptr<MemoryResource> resource);

  /// Makes a resource current for its device, until the end of the scope.
  class SLUICE_API ScopedResource {
   public:
    explicit ScopedResource(std::shared_ptr<MemoryResource> const& resource);
    ~ScopedResource();
    ScopedResource(ScopedResource const&) = delete;
    ScopedResource& operator=(ScopedResource const&) = delete;

   private:
    Device device_;
    std::shared_ptr<MemoryResource> previous_;
  };

  namespace detail {
    /// Null unless one was set.
    SLUICE_API std::shared_ptr<MemoryResource> chosen_resource(Device device);
  }  // namespace detail
}  // namespace sluice
