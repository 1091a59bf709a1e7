#include "HeterogeneousCore/Launch/interface/Queue.h"

#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  Queue::Queue(Device device) : Queue(Stream(device)) {}

  Queue::Queue(Stream const& stream)
      : Queue(stream, std::make_shared<CachingResource>(stream.device(), MemoryKind::device),
              std::make_shared<CachingResource>(stream.device(), MemoryKind::pinned)) {}

  Queue::Queue(Stream const& stream, std::shared_ptr<MemoryResource> device_memory,
               std::shared_ptr<MemoryResource> pinned_memory)
      : Queue(std::make_unique<detail::Recorder>(stream, std::move(device_memory), std::move(pinned_memory))) {}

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
