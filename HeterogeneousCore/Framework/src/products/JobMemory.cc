#include "HeterogeneousCore/Framework/src/products/JobMemory.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Framework/src/products/SmallBlockPool.h"
#include "HeterogeneousCore/Memory/interface/ArenaResource.h"
#include "HeterogeneousCore/Memory/interface/AsyncResource.h"
#include "HeterogeneousCore/Memory/interface/BinningResource.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ManagedResource.h"
#include "HeterogeneousCore/Memory/interface/PinnedResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    using Resource = std::shared_ptr<MemoryResource>;

    std::string nearest_kind(Execution const& execution) {
      auto const on_all = [&](auto has) { return std::ranges::all_of(execution.devices, has); };
      if (execution.memory == "async" &&
          !on_all([](Device device) { return AsyncResource(device).uses_driver_pool(); }))
        return "pool";
      if (execution.memory == "managed" && !on_all([](Device device) { return device.impl().has_managed_memory(); }))
        return "caching";
      return execution.memory;
    }

    template <class Pool>
    Resource reserving(Resource const& upstream, std::size_t bytes) {
      try {
        return std::make_shared<Pool>(upstream, bytes);
      } catch (OutOfMemory const& error) {
        throw OutOfMemory("cannot reserve {} bytes of {} memory for {} device {}: {}", bytes, name_of(upstream->kind()),
                          name_of(upstream->device().backend()), upstream->device().index(), error.what());
      }
    }

    /// What lies beneath the caches. With a limit, no more is taken from a GPU than was asked for.
    Resource pooled_if_needed(Resource const& upstream, std::size_t reserve, Execution const& execution) {
      // Larger pinned blocks are faulted in by the threads that ask for them, side by side.
      constexpr std::size_t largest_pooled_pinned_bytes = std::size_t{1} << 20;
      constexpr std::size_t largest_pooled_device_bytes = std::size_t{32} << 20;
      if (reserve > 0) return reserving<PoolResource>(upstream, reserve);
      if (!upstream->device().capabilities().runs_device_code || execution.memory != "caching" ||
          execution.memory_limit)
        return upstream;
      return std::make_shared<SmallBlockPool>(
          upstream, upstream->kind() == MemoryKind::pinned ? largest_pooled_pinned_bytes : largest_pooled_device_bytes);
    }

    void release_small_blocks(Resource const& resource) {
      if (auto* const pool = dynamic_cast<SmallBlockPool*>(resource.get())) pool->release();
    }
  }  // namespace

  void StreamMemory::release(MemoryKind kind) const noexcept {
    if (auto const& cache = kind == MemoryKind::device ? device_cache : pinned) cache->release();
  }

  void StreamMemory::release() const noexcept {
    release(MemoryKind::device);
    release(MemoryKind::pinned);
  }

  JobMemory::JobMemory(Execution const& execution, std::function<void()> evict_idle, MemorySharers* sharers)
      : kind_(nearest_kind(execution)), evict_idle_(std::move(evict_idle)), sharers_(sharers) {
    for (auto const device : execution.devices) {
      if (std::ranges::count(devices_, device, &OfDevice::device) > 0) continue;
      auto const pinned = std::make_shared<StatisticsAdaptor>(std::make_shared<PinnedResource>(device));
      devices_.push_back({device,
                          device_stack(device, execution),
                          {pinned, pooled_if_needed(pinned, execution.reserve_pinned_bytes, execution)}});
    }
    if (execution.memory_log) log_ = std::make_shared<LoggingAdaptor::Log>(*execution.memory_log);
  }

  JobMemory::Stack JobMemory::device_stack(Device device, Execution const& execution) const {
    auto const& limit = execution.memory_limit;
    Resource bottom = current_resource(device);
    if (kind_ == "direct") bottom = std::make_shared<DirectResource>(device);
    if (kind_ == "async") bottom = std::make_shared<AsyncResource>(device, limit.value_or(SIZE_MAX));
    if (kind_ == "managed") bottom = std::make_shared<ManagedResource>(device);
    // Beneath the caches and pools, so that their idle blocks count too.
    if (limit) bottom = std::make_shared<LimitingAdaptor>(bottom, *limit);
    auto const held = std::make_shared<StatisticsAdaptor>(bottom);

    auto const reserve = execution.reserve_device_bytes;
    if (kind_ == "pool") return {held, reserving<PoolResource>(held, reserve)};
    if (kind_ == "arena") return {held, reserving<ArenaResource>(held, reserve)};
    if (kind_ == "binning") return {held, std::make_shared<BinningResource>(reserving<PoolResource>(held, reserve))};
    return {held, pooled_if_needed(held, reserve, execution)};
  }

  StreamMemory JobMemory::take_stream(Device device) {
    {
      std::scoped_lock const lock(idle_mutex_);
      for (auto idle = idle_.end(); idle != idle_.begin();) {
        if ((--idle)->stream.device() != device) continue;
        auto memory = std::move(*idle);
        idle_.erase(idle);
        return memory;
      }
    }
    auto const& shared = *std::ranges::find(devices_, device, &OfDevice::device);
    StreamMemory memory{Stream(device), shared.own.top, nullptr, std::make_shared<CachingResource>(shared.pinned.top)};
    if (kind_ == "caching" || kind_ == "managed") {
      memory.device = memory.device_cache = std::make_shared<CachingResource>(memory.device);
    }
    if (log_) memory.device = std::make_shared<LoggingAdaptor>(memory.device, log_);
    return memory;
  }

  StreamMemory JobMemory::for_stream(Device device) {
    auto memory = take_stream(device);
    memory.lease = std::shared_ptr<void>(nullptr, [this, memory](void*) mutable {
      std::scoped_lock const lock(idle_mutex_);
      idle_.push_back(std::move(memory));
    });
    return memory;
  }

  void JobMemory::drop_idle_streams() noexcept {
    std::scoped_lock const lock(idle_mutex_);
    // A slab on loan keeps its cache alive, but need not keep the idle blocks.
    for (auto const& memory : idle_) memory.release();
    idle_.clear();
    for (auto const& [device, own, pinned] : devices_) {
      release_small_blocks(own.top);
      release_small_blocks(pinned.top);
    }
  }

  void JobMemory::release() const {
    if (evict_idle_) evict_idle_();
    for (auto const& of_device : devices_) {
      release_small_blocks(of_device.own.top);
      release_small_blocks(of_device.pinned.top);
      auto* resource = of_device.own.top.get();
      if (auto* const bins = dynamic_cast<BinningResource*>(resource)) {
        bins->release();
        resource = &bins->upstream();
      }
      if (auto* const pool = dynamic_cast<PoolResource*>(resource)) pool->release();
      if (auto* const arena = dynamic_cast<ArenaResource*>(resource)) arena->release();
    }
  }

  void JobMemory::flush_log() const {
    if (log_) log_->flush();
  }

  std::size_t JobMemory::held_bytes() const {
    std::size_t bytes = 0;
    for (auto const& [device, own, pinned] : devices_) bytes += own.held->bytes().live + pinned.held->bytes().live;
    return bytes;
  }

  void JobMemory::fill_in(Report& report) const {
    report.memory = kind_;
    for (auto const& [device, own, pinned] : devices_) {
      report.peak_device_bytes += own.held->bytes().peak;
      report.peak_pinned_bytes += pinned.held->bytes().peak;
    }
  }
}  // namespace sluice::detail
