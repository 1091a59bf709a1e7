#include "HeterogeneousCore/Memory/interface/CurrentResource.h"

#include <map>
#include <mutex>
#include <utility>

#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    struct Choices {
      std::mutex mutex;
      std::map<detail::DeviceImpl const*, std::shared_ptr<MemoryResource>> resources;
    };

    /// Never destroyed, so that no device call runs in a static destructor.
    Choices& choices() {
      static auto* const all = new Choices;
      return *all;
    }

    std::shared_ptr<MemoryResource> exchange_choice(Device device, std::shared_ptr<MemoryResource> resource) {
      std::scoped_lock const lock(choices().mutex);
      return std::exchange(choices().resources[&device.impl()], std::move(resource));
    }

    Device device_of(std::shared_ptr<MemoryResource> const& resource) {
      if (!resource) throw Error("a scoped resource cannot be null");
      return resource->device();
    }
  }  // namespace

  std::shared_ptr<MemoryResource> detail::chosen_resource(Device device) {
    std::scoped_lock const lock(choices().mutex);
    return choices().resources[&device.impl()];
  }

  std::shared_ptr<MemoryResource> current_resource(Device device) {
    auto chosen = detail::chosen_resource(device);
    return chosen ? chosen : std::make_shared<DirectResource>(device);
  }

  std::shared_ptr<MemoryResource> set_current_resource(Device device, std::shared_ptr<MemoryResource> resource) {
    if (resource && (resource->device() != device || resource->kind() != MemoryKind::device)) {
      throw Error("the current resource of {} device {} must give that device's own memory", name_of(device.backend()),
                  device.index());
    }
    return exchange_choice(device, std::move(resource));
  }

  ScopedResource::ScopedResource(std::shared_ptr<MemoryResource> const& resource)
      : device_(device_of(resource)), previous_(set_current_resource(device_, resource)) {}

  ScopedResource::~ScopedResource() { exchange_choice(device_, std::move(previous_)); }
}  // namespace sluice
