#include "python/src/Streams.h"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/ThreadSafeAdaptor.h"

namespace sluice::python {
  namespace {
    thread_local Stream const* stream_of_lane = nullptr;
    std::atomic<bool> used_devices = false;

    Stream make_default_stream(Device device) {
      if (!device.capabilities().is_host) used_devices = true;
      if (!device.capabilities().has_cuda_streams) return Stream(device);
      ContextGuard const guard(device);
      return {device, reinterpret_cast<cudaStream_t>(1)};  // NOLINT(performance-no-int-to-ptr): cudaStreamLegacy
    }

    struct Defaults {
      explicit Defaults(Device device)
          : stream(make_default_stream(device)),
            pool(std::make_shared<PoolResource>(std::make_shared<DirectResource>(device))),
            pinned(std::make_shared<ThreadSafeAdaptor>(std::make_shared<CachingResource>(device, MemoryKind::pinned))) {
      }

      Stream stream;
      std::shared_ptr<MemoryResource> pool;
      std::shared_ptr<MemoryResource> pinned;
    };

    /// Never destroyed, so that no device call runs in a static destructor.
    Defaults const& defaults(Device device) {
      static std::mutex mutex;
      static auto* const all = new std::map<std::pair<Backend, int>, Defaults>;
      std::scoped_lock const lock(mutex);
      return all->try_emplace({device.backend(), device.index()}, device).first->second;
    }
  }  // namespace

  Stream const& default_stream(Device device) { return defaults(device).stream; }

  Stream const& current_stream(Device device) {
    return stream_of_lane && stream_of_lane->device() == device ? *stream_of_lane : default_stream(device);
  }

  bool has_used_devices() { return used_devices; }

  Stream const* lane_stream() { return stream_of_lane; }

  InLane::InLane(Stream const& stream) : outer_(std::exchange(stream_of_lane, &stream)) {}

  InLane::~InLane() { stream_of_lane = outer_; }

  std::shared_ptr<MemoryResource> device_memory(Device device) {
    if (!detail::chosen_resource(device)) set_current_resource(device, defaults(device).pool);
    return current_resource(device);
  }

  std::shared_ptr<MemoryResource> const& pinned_memory(Device device) { return defaults(device).pinned; }

  void order_after(Stream const& later, Stream const& earlier) {
    if (later == earlier || earlier.known_idle()) return;
    ContextGuard const guard(earlier.device());
    later.wait_for(earlier.record());
  }
}  // namespace sluice::python
