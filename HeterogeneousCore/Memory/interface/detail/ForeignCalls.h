#pragma once

#include <new>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

// What the views of a resource for other libraries have in common. Not for users.

namespace sluice::detail {
  /// As other libraries expect it: 0 bytes give a block too, and running out throws a `std::bad_alloc`.
  /// So does an alignment above 256.
  SLUICE_API void* allocate_for_library(MemoryResource& resource, std::size_t bytes, std::size_t alignment,
                                        Stream const& stream);
  SLUICE_API void deallocate_for_library(MemoryResource& resource, void* data, std::size_t bytes,
                                         Stream const& stream) noexcept;

  /// The same, for a block that any stream may use at once, and that none uses when it is freed.
  SLUICE_API void* allocate_for_library(MemoryResource& resource, std::size_t bytes, std::size_t alignment);
  SLUICE_API void deallocate_for_library(MemoryResource& resource, void* data, std::size_t bytes) noexcept;

  /// Throws `Error` unless there is a resource of that kind. On `cpu` both kinds are the same.
  SLUICE_API std::shared_ptr<MemoryResource> require_kind(std::shared_ptr<MemoryResource> resource, MemoryKind kind);
}  // namespace sluice::detail
