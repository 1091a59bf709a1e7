#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    MemoryResource const& checked(std::shared_ptr<MemoryResource> const& upstream) {
      if (!upstream) throw Error("the upstream resource is null");
      return *upstream;
    }
  }  // namespace

  void MemoryResource::refuse(std::size_t bytes, Stream const& stream) const {
    if (stream.device() != device_) throw Error("the resource and the stream belong to different devices");
    throw OutOfMemory("out of {} memory: {} bytes were asked for", name_of(kind_), bytes);
  }

  LayeredResource::LayeredResource(std::shared_ptr<MemoryResource> upstream)
      : MemoryResource(checked(upstream).device(), checked(upstream).kind()), upstream_(std::move(upstream)) {}

  std::string_view name_of(MemoryKind kind) { return kind == MemoryKind::device ? "device" : "pinned"; }
}  // namespace sluice
