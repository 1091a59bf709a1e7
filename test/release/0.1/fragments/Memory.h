// The devices, resources, containers and files that the manual describes in its tables.

#pragma once

#include <fstream>

#include "Expect.h"
#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Device/interface/StreamPool.h"
#include "HeterogeneousCore/Launch/interface/ByteBuffer.h"
#include "HeterogeneousCore/Launch/interface/DeviceFile.h"
#include "HeterogeneousCore/Launch/interface/DeviceValue.h"
#include "HeterogeneousCore/Launch/interface/DeviceVector.h"
#include "HeterogeneousCore/Memory/interface/AlignedAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ArenaResource.h"
#include "HeterogeneousCore/Memory/interface/AsyncResource.h"
#include "HeterogeneousCore/Memory/interface/BinningResource.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/CallbackResource.h"
#include "HeterogeneousCore/Memory/interface/CurrentResource.h"
#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/interface/FailureCallbackAdaptor.h"
#include "HeterogeneousCore/Memory/interface/FixedSizeResource.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ManagedResource.h"
#include "HeterogeneousCore/Memory/interface/PinnedResource.h"
#include "HeterogeneousCore/Memory/interface/PmrView.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ThreadSafeAdaptor.h"
#include "HeterogeneousCore/Memory/interface/TrackingAdaptor.h"

namespace user {
  inline void devices(Device device) {
    auto const backend = device.backend();
    EXPECT(device_count(backend) > 0 && why_unavailable(backend).empty());
    EXPECT(throws<DeviceError>([&] { return Device(backend, 1000); }));
    DeviceGuard const guard(device);
    EXPECT(current_device(backend) == device);

    auto const found = device.properties();
    bool const is_gpu = backend == Backend::cuda;
    EXPECT(!found.name.empty() && found.memory_bytes > 0 && found.multiprocessors > 0);
    EXPECT(found.threads_per_multiprocessor >= found.threads_per_block && found.warp_size == (is_gpu ? 32 : 1));
    EXPECT((found.compute_capability > 0) == is_gpu && found.bus_id.empty() != is_gpu);
    EXPECT((found.shared_bytes_per_block > 0) == is_gpu && (found.shared_bytes_per_multiprocessor > 0) == is_gpu);
    EXPECT((found.l2_cache_bytes > 0) == is_gpu);
    if (is_gpu) {
      ContextGuard const context(device);
      EXPECT(primary_context(device) != 0);
      EXPECT(Queue(device).stream().cuda_handle() != nullptr);
    }
    if (backend == Backend::emulated) {
      device.set_limits(DeviceLimits{.stack_bytes = 4096, .heap_bytes = 1 << 20, .printf_bytes = 1 << 20});
      EXPECT(device.properties().limits.stack_bytes == 4096);
      emulated::configure({.seed = 2});
      EXPECT(device.properties().limits.stack_bytes != 4096);
    }
  }

  inline void resources(Device device) {
    using std::make_shared;
    StreamPool streams(device);
    Stream const stream = streams.next();
    auto const direct = make_shared<DirectResource>(device);
    auto const allocate = [=](std::size_t bytes, Stream const& on) { return direct->allocate(bytes, on); };
    auto const free = [=](void* data, std::size_t bytes, Stream const& on) { direct->deallocate(data, bytes, on); };
    std::vector<std::shared_ptr<MemoryResource>> all{
        make_shared<PoolResource>(direct),
        make_shared<ArenaResource>(direct),
        make_shared<BinningResource>(direct),
        make_shared<FixedSizeResource>(direct, 256),
        make_shared<AsyncResource>(device, 1 << 20),
        make_shared<ThreadSafeAdaptor>(make_shared<CachingResource>(direct)),
        make_shared<TrackingAdaptor>(direct),
        make_shared<LoggingAdaptor>(direct, "memory.csv"),
        make_shared<AlignedAdaptor>(direct, 4096),
        make_shared<CallbackResource>(device, MemoryKind::device, allocate, free)};
    if (device.backend() == Backend::cuda) all.push_back(make_shared<ManagedResource>(device));
    for (auto const& resource : all) {
      Queue queue(stream, resource);
      EXPECT(queue.read(uploaded(queue, Ints{1, 2})) == Ints{1, 2});
    }

    int retries = 0;
    FailureCallbackAdaptor limited(make_shared<LimitingAdaptor>(direct, 1024),
                                   [&](std::size_t) { return ++retries < 2; });
    EXPECT(throws<OutOfMemory>([&] { return limited.allocate(2048, stream); }) && retries == 2);
    EXPECT(limited.allocate(0, stream) == nullptr);

    auto const counted = make_shared<StatisticsAdaptor>(direct);
    set_current_resource(device, counted);
    Queue queue(device);
    queue.make<int>(64);
    EXPECT(counted->bytes().live == 0 && counted->bytes().peak == 256 && counted->blocks().total == 1);

    PmrView view(make_shared<PinnedResource>(device));
    EXPECT(std::pmr::vector<int>(3, 7, &view).back() == 7);
  }

  inline void containers(Device device) {
    Queue queue(device);
    DeviceVector<int> vector(1, queue);
    vector.set_element(0, 4, queue);
    vector.reserve(1000, queue);
    vector.shrink_to_fit(queue);
    EXPECT(vector.element(0, queue) == 4);
    DeviceValue<int> value(1, queue);
    value.set(value.get(queue) + 1, queue);
    EXPECT(value.get(queue) == 2);

    ByteBuffer const written(8, queue);
    ByteBuffer const read(4, queue);
    queue.upload(written.as<int>(), Ints{5, 6});
    DeviceFile const file(device.backend(), "cells.bin", DeviceFile::Access::write);
    file.write(queue, std::vector<FileRange>{{0, written.as<std::byte>()}});
    file.read(queue, std::vector<FileRange>{{4, read.as<std::byte>()}});
    PinnedBuffer<int> const pinned = make_uncached_pinned<int>(device, 1);
    queue.copy(pinned, read.as<int>());
    queue.wait();
    EXPECT(pinned[0] == 6);
    auto const traffic = file.traffic();
    EXPECT(traffic.bytes == 12 && traffic.calls == 2);
    EXPECT((traffic.route == FileRoute::host) == (device.backend() == Backend::cpu));
  }
}  // namespace user
