#include "HeterogeneousCore/Launch/interface/Queue.h"

#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    std::shared_ptr<MemoryResource> or_default(std::shared_ptr<MemoryResource> given, Device device, MemoryKind kind) {
      if (!given && kind == MemoryKind::device) given = detail::chosen_resource(device);
      return given ? given : std::make_shared<CachingResource>(device, kind);
    }
  }  // namespace

  Queue::Queue(Device device) : Queue(Stream(device)) {}

  Queue::Queue(Stream const& stream) : Queue(stream, nullptr) {}

  Queue::Queue(Stream const& stream, std::shared_ptr<MemoryResource> device_memory,
               std::shared_ptr<MemoryResource> pinned_memory)
      : Queue(std::make_unique<detail::Recorder>(
            stream, or_default(std::move(device_memory), stream.device(), MemoryKind::device),
            or_default(std::move(pinned_memory), stream.device(), MemoryKind::pinned))) {}

  Queue::Queue(std::unique_ptr<detail::Recorder> recorder)
      : Launcher(recorder.get()), owned_recorder_(std::move(recorder)) {}

  void Queue::wait() {
    refuse_in_batch("wait");
    stream().wait();
    if (auto const failures = recorder().take_failures(); !failures.empty())
      throw Error("{}", failures.front().message);
  }

  ReadyEvent Queue::record() {
    refuse_in_batch("record");
    return stream().record();
  }

  void Queue::wait_for(ReadyEvent const& event) { stream().wait_for(event); }

  void Queue::refuse_in_batch(char const* call) const {
    if (recorder().in_batch()) throw Error("`{}` cannot be called inside `batch`, where nothing is issued yet", call);
  }

  Index Queue::read_size(Extent extent) {
    refuse_in_batch("read");
    if (!extent.device_pointer()) return extent.capacity();
    auto const size = read(DeviceSpan<Index const>(extent.device_pointer(), 1)).front();
    if (!detail::fits(size, extent.capacity())) {
      throw Error("a span has a size of {} on the device, but its capacity is {}", size, extent.capacity());
    }
    return size;
  }
}  // namespace sluice
