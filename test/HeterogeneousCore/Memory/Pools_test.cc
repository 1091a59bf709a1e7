// What is special to each resource that keeps memory.

#include <algorithm>
#include <random>
#include <thread>

#include "HeterogeneousCore/Memory/interface/ArenaResource.h"
#include "HeterogeneousCore/Memory/interface/AsyncResource.h"
#include "HeterogeneousCore/Memory/interface/BinningResource.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/ManagedResource.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/HeterogeneousCore/Memory/Marks.h"
#include "test/support/Backends.h"

using namespace sluice;
using test::Marker;

namespace {
  constexpr std::size_t mebibyte = 1 << 20;

  auto counted(Device device, MemoryKind kind = MemoryKind::device) {
    return std::make_shared<StatisticsAdaptor>(std::make_shared<DirectResource>(device, kind));
  }
}  // namespace

TEST_CASE("a pool coalesces back to one block, whichever queues freed its parts") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const upstream = counted(device, GENERATE(MemoryKind::device, MemoryKind::pinned));
  std::mt19937 random(GENERATE(1, 2, 3));
  PoolResource pool(upstream, mebibyte, mebibyte);
  std::array markers{Marker(device), Marker(device), Marker(device)};
  std::vector<std::pair<Marker::Block, Marker*>> live;
  for (int step = 0; step < 400 || !live.empty(); ++step) {
    if (step < 400 && live.size() <= random() % 60) {
      auto& marker = markers[random() % markers.size()];
      live.emplace_back(marker.allocate(pool, 1 + random() % 10000, step), &marker);
      continue;
    }
    std::swap(live[random() % live.size()], live.back());
    live.back().second->free(pool, live.back().first);
    live.pop_back();
  }
  markers[0].free(pool, markers[0].allocate(pool, mebibyte, 7));
  CHECK(upstream->blocks().total == 1);
  for (auto& marker : markers) CHECK(marker.overwritten() == 0);
}

TEST_CASE("a block that one queue has gathered from a stalled one reaches a third only behind both") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  constexpr std::size_t part = 4096;
  PoolResource pool(counted(device), 3 * part, 3 * part);
  Marker stalled(device);
  Marker gathering(device);
  Marker third(device);
  auto const low = gathering.allocate(pool, part, 1);
  auto const middle = third.allocate(pool, part, 2);
  auto const high = stalled.allocate(pool, part, 3);
  gathering.free(pool, low);
  // This marks the gathering queue's list before it takes in the stalled queue's block.
  third.free(pool, third.allocate(pool, 256, 4));
  third.free(pool, middle);
  stalled.stall();
  stalled.free(pool, high);
  auto const joined = gathering.allocate(pool, 2 * part, 5);
  auto const again = third.allocate(pool, part, 6);
  REQUIRE(again.data == high.data);
  third.queue.wait();
  CHECK(stalled.overwritten() == 0);
  third.free(pool, again);
  gathering.free(pool, joined);
  CHECK(third.overwritten() + gathering.overwritten() == 0);
}

TEST_CASE("a pool retries a growth step smaller") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  PoolResource pool(std::make_shared<LimitingAdaptor>(counted(stream.device()), GENERATE(32, 25) * mebibyte));
  for (int i = 0; i < 3; ++i) pool.allocate(8 * mebibyte, stream);
  CHECK_THROWS_AS(pool.allocate(16 * mebibyte, stream), OutOfMemory);
  CHECK(pool.allocate(mebibyte, stream) != nullptr);
}

TEST_CASE("a pool keeps to its sizes, and trades free chunks for a larger one") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  auto const upstream = counted(stream.device());
  CHECK_THROWS_WITH(PoolResource(upstream, 2048, 1024), mentions("cannot start with 2048 bytes"));
  CHECK_THROWS_WITH(PoolResource(nullptr), mentions("upstream resource is null"));
  PoolResource pool(upstream, mebibyte + 100, 10 * mebibyte);
  CHECK(upstream->bytes().live == mebibyte);
  for (std::size_t bytes = mebibyte; bytes <= 10 * mebibyte; bytes += mebibyte) {
    pool.deallocate(pool.allocate(bytes, stream), bytes, stream);
    CHECK(pool.held_bytes() == bytes);
  }
  void* const block = pool.allocate(mebibyte, stream);
  CHECK_THROWS_WITH(pool.allocate(10 * mebibyte, stream),
                    mentions("10485760 bytes were asked for, and 1048576 are in use, of a pool of at most 10485760"));
  pool.release();
  CHECK(upstream->bytes().live == 10 * mebibyte);
  pool.deallocate(block, mebibyte, stream);
  pool.release();
  CHECK(upstream->bytes().live == 0);
}

TEST_CASE("a pinned pool grows rather than block the host, until it cannot") {
  Device const device(Backend::emulated);
  PoolResource pool(counted(device, MemoryKind::pinned), 4096, 8192);
  Marker marker(device);
  for (std::uint8_t round = 0; round < 3; ++round) {
    marker.free(pool, marker.allocate(pool, 4096, round));
    CHECK(pool.held_bytes() == (round == 0 ? 4096 : 8192));
  }
  CHECK(marker.overwritten() == 0);
}

TEST_CASE("emulated poisons a block that stays in a pool") {
  Queue queue{Device(Backend::emulated)};
  PoolResource pool(counted(queue.device()));
  DeviceSpan const block(static_cast<std::uint32_t*>(pool.allocate(4, queue.stream())), 1);
  queue.fill(block, 42);
  pool.deallocate(block.device_pointer(), 4, queue.stream());
  CHECK(queue.read(block) == std::vector{emulated::poison});
}

TEST_CASE("each thread has an arena, which lends to others when memory is short") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  auto const upstream = counted(stream.device());
  ArenaResource arena(upstream, 0, 8 * mebibyte);
  std::vector<char*> blocks;
  auto const take_two = [&] {
    for (int i = 0; i < 2; ++i) blocks.push_back(static_cast<char*>(arena.allocate(256, stream)));
  };
  for (int thread = 0; thread < 3; ++thread) std::thread(take_two).join();
  CHECK(blocks[1] - blocks[0] == 256);
  CHECK(blocks[2] - blocks[1] != 256);
  CHECK(blocks[3] - blocks[2] == 256);
  CHECK(arena.held_bytes() == 8 * mebibyte);
  for (auto* const block : blocks) arena.deallocate(block, 256, stream);
  arena.deallocate(arena.allocate(8 * mebibyte, stream), 8 * mebibyte, stream);
  arena.release();
  CHECK(upstream->bytes().live == 0);
}

TEST_CASE("fixed-size blocks come a chunk at a time") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  auto const upstream = counted(stream.device());
  CHECK_THROWS_WITH(FixedSizeResource(upstream, 0), mentions("a chunk cannot be 64 blocks of 0 bytes"));
  CHECK_THROWS_AS(FixedSizeResource(upstream, SIZE_MAX - 5), Error);
  FixedSizeResource fixed(upstream, 1000, 4);
  CHECK_THROWS_WITH(fixed.allocate(1025, stream), mentions("its blocks have 1024"));
  std::vector<void*> blocks(30);
  std::ranges::generate(blocks, [&] { return fixed.allocate(1024, stream); });
  // Four chunks of one block, two of two, two of three, and then of four.
  CHECK(upstream->blocks().live == 12);
  CHECK(upstream->bytes().live == 30 * 1024UL);
  for (int i = 0; i < 29; ++i) fixed.deallocate(blocks[i], 1024, stream);
  fixed.release();
  CHECK(upstream->bytes().live == 4 * 1024UL);
  fixed.deallocate(blocks[29], 1024, stream);
}

TEST_CASE("a request goes to the smallest bin that holds it, or upstream") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  auto const upstream = counted(stream.device());
  BinningResource binning(upstream, {4096, 512});
  auto const reuses = [&](std::size_t first, std::size_t second) {
    void* const before = binning.allocate(first, stream);
    binning.deallocate(before, first, stream);
    void* const after = binning.allocate(second, stream);
    binning.deallocate(after, second, stream);
    return before == after;
  };
  CHECK(reuses(1, 512));
  CHECK(!reuses(512, 513));
  CHECK(reuses(513, 4096));
  auto const in_bins = upstream->bytes().live;
  void* const large = binning.allocate(4097, stream);
  CHECK(upstream->bytes().live == in_bins + 4097);
  binning.deallocate(large, 4097, stream);
  CHECK(upstream->bytes().live == in_bins);
}

TEST_CASE("the async resource keeps memory up to its release threshold") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  bool const keeps = GENERATE(false, true);
  AsyncResource async(stream.device(), keeps ? SIZE_MAX : 0);
  CHECK(async.uses_driver_pool() == (backend == Backend::cuda || backend == Backend::hip));
  async.deallocate(async.allocate(mebibyte, stream), mebibyte, stream);
  stream.wait();
  CHECK((async.held_bytes() >= mebibyte) == keeps);
}

TEST_CASE("the host and the device take turns on managed memory") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  Queue queue(Stream(device), std::make_shared<ManagedResource>(device, GENERATE(false, true)));
  auto const values = queue.make<int>(2000);
  queue.wait();
  std::fill_n(values.device_pointer(), 1000, 5);
  ManagedResource::prefetch_to_device(values.device_pointer(), 8000, queue.stream());
  queue.copy(values.subspan(1000, 1000), values.subspan(0, 1000));
  ManagedResource::prefetch_to_host(values.device_pointer(), 8000, queue.stream());
  queue.wait();
  CHECK(std::count(values.device_pointer(), values.device_pointer() + 2000, 5) == 2000);
}

TEST_CASE("resources go on after the device itself has refused", "[failing-cuda-call]") {
  FOR_EACH_OF(test::asynchronous_backends());
  test::EmulatedOptions const small({.device_bytes = 64 * mebibyte});
  Marker marker{Device(backend)};
  auto const device = marker.queue.device();
  auto const direct = counted(device);
  for (auto const& resource : std::initializer_list<std::shared_ptr<MemoryResource>>{
           direct, std::make_shared<AsyncResource>(device), std::make_shared<ArenaResource>(direct)}) {
    CHECK_THROWS_WITH(resource->allocate(std::size_t{1} << 45, marker.queue.stream()),
                      mentions("out of device memory: 35184372088832 bytes were asked for"));
    marker.free(*resource, marker.allocate(*resource, 1000, 1));
    CHECK(marker.overwritten() == 0);
  }
}
