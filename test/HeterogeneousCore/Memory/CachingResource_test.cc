#include "HeterogeneousCore/Memory/interface/CachingResource.h"

#include <algorithm>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Backends.h"

using namespace sluice;

TEST_CASE("a stream gets its own block back at once") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  CachingResource cache(stream.device(), GENERATE(MemoryKind::device, MemoryKind::pinned));
  stream.wait();
  void* const first = cache.allocate(1000, stream);
  cache.deallocate(first, 1000, stream);
  void* const second = cache.allocate(1020, stream);
  CHECK(second == first);
  CHECK(cache.held_bytes() == 1024);
  cache.deallocate(second, 1020, stream);
  cache.release();
  CHECK(cache.held_bytes() == 0);
  CHECK(cache.allocate(0, stream) == nullptr);
  CHECK_THROWS_AS(cache.allocate(SIZE_MAX - 3, stream), OutOfMemory);
}

TEST_CASE("a device block passes to another stream only behind its pending work") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const cache = std::make_shared<CachingResource>(device, MemoryKind::device);
  Queue first(device);
  Queue second(device);
  auto const seen_by_first = first.make<int>(1);
  int* address = nullptr;
  {
    DeviceBuffer<int> const block(1, cache, first.stream());
    address = block.device_pointer();
    first.fill(block, 1);
    first.copy(seen_by_first, block);
  }
  DeviceBuffer<int> const block(1, cache, second.stream());
  REQUIRE(block.device_pointer() == address);
  second.fill(block, 2);
  second.wait();
  CHECK(first.read(seen_by_first) == std::vector{1});
  CHECK(second.read(block) == std::vector{2});
}

TEST_CASE("a pinned block is not reused while an upload from it is pending") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const on_device = queue.make<int>(1000);
  {
    auto const ones = queue.make_pinned<int>(1000);
    std::ranges::fill(ones, 1);
    queue.copy(on_device, ones);
  }
  auto const twos = queue.make_pinned<int>(1000);
  std::ranges::fill(twos, 2);
  CHECK(queue.read(on_device) == std::vector(1000, 1));
  CHECK(std::ranges::count(twos, 2) == 1000);
}

TEST_CASE("the cache gives back its idle blocks before it runs out") {
  test::EmulatedOptions const options({.device_bytes = 1 << 20});
  Queue queue{Device(Backend::emulated)};
  queue.make<char>(600 << 10);
  auto const large = queue.make<char>(800 << 10);
  CHECK_THROWS_WITH(queue.make<char>(512 << 10), mentions("524288 bytes were asked for"));
  CHECK(queue.make<char>(100 << 10).capacity() == 100 << 10);
}

TEST_CASE("a GPU that refuses an allocation goes on working", "[failing-cuda-call]") {
  SKIP_WITHOUT_GPU;
  Queue queue{Device(Backend::cuda)};
  CachingResource cache(queue.device(), MemoryKind::device);
  CHECK_THROWS_AS(cache.allocate(std::size_t{1} << 50, queue.stream()), OutOfMemory);
  auto const data = queue.make<int>(1);
  queue.fill(data, 4);
  queue.native([](cudaStream_t) {});
  CHECK(queue.read(data) == std::vector{4});
}

TEST_CASE("buffers move, outlive their queue, and refuse impossible sizes") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const source = make_uncached_pinned<int>(device, 2);
  source[0] = 3;
  source[1] = 4;
  Queue queue(device);
  auto kept = queue.make<int>(0);
  {
    Queue gone(device);
    auto made = gone.make<int>(2);
    gone.copy(made, source);
    kept = std::move(made);
  }
  CHECK(queue.read(kept) == std::vector{3, 4});
  CHECK_THROWS_WITH(queue.make<int>(-1), mentions("from 0 to 2147483647"));
  CHECK_THROWS_WITH(queue.make<char>(std::int64_t{1} << 31), mentions("from 0 to 2147483647"));
  CHECK_THROWS_WITH(kept.subspan(1, 2), mentions("holds 2"));
  CHECK_THROWS_WITH(queue.copy(kept.subspan(0, 1), source), mentions("1 elements cannot be written from one of 2"));
}
