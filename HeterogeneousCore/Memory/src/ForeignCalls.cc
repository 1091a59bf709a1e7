#include "HeterogeneousCore/Memory/interface/detail/ForeignCalls.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    class BadAlloc final : public std::bad_alloc {
     public:
      explicit BadAlloc(std::string cause) : cause_(std::make_shared<std::string>(std::move(cause))) {}
      char const* what() const noexcept override { return cause_->c_str(); }

     private:
      std::shared_ptr<std::string const> cause_;  ///< Shared, since copying an exception must not throw.
    };
  }  // namespace

  void* allocate_for_library(MemoryResource& resource, std::size_t bytes, std::size_t alignment, Stream const& stream) {
    if (alignment > block_alignment) {
      throw BadAlloc(fmt::format("an alignment of {} was asked for, but blocks have {}", alignment, block_alignment));
    }
    try {
      return resource.allocate(std::max<std::size_t>(bytes, 1), stream);
    } catch (OutOfMemory const& error) {
      throw BadAlloc(error.what());
    }
  }

  void deallocate_for_library(MemoryResource& resource, void* data, std::size_t bytes, Stream const& stream) noexcept {
    resource.deallocate(data, std::max<std::size_t>(bytes, 1), stream);
  }

  void* allocate_for_library(MemoryResource& resource, std::size_t bytes, std::size_t alignment) {
    auto const& stream = service_stream(resource.device());
    void* const data = allocate_for_library(resource, bytes, alignment, stream);
    stream.drain();
    return data;
  }

  void deallocate_for_library(MemoryResource& resource, void* data, std::size_t bytes) noexcept {
    deallocate_for_library(resource, data, bytes, service_stream(resource.device()));
  }

  std::shared_ptr<MemoryResource> require_kind(std::shared_ptr<MemoryResource> resource, MemoryKind kind) {
    if (!resource || (resource->kind() != kind && !resource->device().capabilities().is_host)) {
      throw Error("a resource of {} memory is needed", name_of(kind));
    }
    service_stream(resource->device());  // Made now, since a free cannot fail.
    return resource;
  }
}  // namespace sluice::detail
