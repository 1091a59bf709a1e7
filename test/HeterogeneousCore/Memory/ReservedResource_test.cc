#include "HeterogeneousCore/Memory/interface/ReservedResource.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>
#include <thread>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Backends.h"

using namespace sluice;
using detail::ReservedResource;

namespace {
  constexpr std::size_t unit = 256;

  /// Of a reserve that is all free.
  char* start_of(ReservedResource& reserve, Stream const& stream) {
    void* const start = reserve.allocate(1, stream);
    reserve.deallocate(start, 1, stream);
    return static_cast<char*>(start);
  }
}  // namespace

TEST_CASE("a reserve serves the first gap that fits, and the back end what fits in none") {
  FOR_EACH_BACKEND;
  Stream const stream{Device(backend)};
  std::string map(64, '.');  // One character for each unit.
  ReservedResource reserve(stream.device(), GENERATE(MemoryKind::device, MemoryKind::pinned), map.size() * unit + 7);
  char* const start = start_of(reserve, stream);
  struct Block {
    void* data;
    std::size_t bytes, place, units;
  };
  std::vector<Block> live;
  std::mt19937 random(1);
  int fallbacks = 0;
  for (int step = 0; step < 600; ++step) {
    if (live.size() > random() % 24) {
      auto const block = live.begin() + static_cast<int>(random() % live.size());
      reserve.deallocate(block->data, block->bytes, stream);
      if (block->place != std::string::npos) map.replace(block->place, block->units, block->units, '.');
      live.erase(block);
      continue;
    }
    std::size_t const bytes = 1 + random() % (10 * unit);
    auto const units = (bytes + unit - 1) / unit;
    auto const place = map.find(std::string(units, '.'));
    live.push_back({reserve.allocate(bytes, stream), bytes, place, units});
    auto const offset = reinterpret_cast<std::uintptr_t>(live.back().data) - reinterpret_cast<std::uintptr_t>(start);
    if (place == std::string::npos) {
      REQUIRE(offset >= map.size() * unit);
      ++fallbacks;
    } else {
      REQUIRE(offset == place * unit);
      map.replace(place, units, units, '#');
    }
  }
  CHECK(fallbacks > 0);
  for (auto const& block : live) reserve.deallocate(block.data, block.bytes, stream);
}

TEST_CASE("a reserve takes its memory at once, and gives it back") {
  test::EmulatedOptions const small({.device_bytes = 4 * unit});
  Stream const stream{Device(Backend::emulated)};
  auto const make = [&](std::size_t bytes) { return ReservedResource(stream.device(), MemoryKind::device, bytes); };
  {
    auto whole = make(4 * unit);
    CHECK_THROWS_WITH(make(unit), mentions("cannot reserve 256 bytes of device memory for emulated device 0"));
    whole.deallocate(whole.allocate(4 * unit, stream), 4 * unit, stream);
    CHECK_THROWS_AS(whole.allocate(SIZE_MAX, stream), OutOfMemory);
  }
  auto none = make(0);
  void* const block = none.allocate(4 * unit, stream);
  CHECK(block != nullptr);
  none.deallocate(block, 4 * unit, stream);
}

TEST_CASE("a block returns to a reserve only when its stream has finished with it") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  ReservedResource reserve(queue.stream().device(), MemoryKind::device, unit);
  auto* const data = static_cast<std::uint32_t*>(reserve.allocate(4, queue.stream()));
  DeviceSpan<std::uint32_t> const block(data, 1);
  auto const seen = queue.make_pinned<std::uint32_t>(1);
  queue.upload(block, std::vector<std::uint32_t>{42});
  queue.copy(seen, block);
  reserve.deallocate(data, 4, queue.stream());
  CHECK(*seen.begin() == 42);
  if (backend == Backend::emulated) CHECK(*data == emulated::poison);
}

TEST_CASE("the caches of several threads share one reserve") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  constexpr std::size_t reserved = 256 * unit;
  auto const reserve = std::make_shared<ReservedResource>(device, MemoryKind::pinned, reserved);
  char* const start = start_of(*reserve, Stream(device));
  std::atomic<int> overwritten = 0;
  auto const work = [&](char mark) {
    Stream const stream(device);
    CachingResource cache(reserve);
    std::mt19937 random(mark);
    for (int step = 0; step < 200; ++step) {
      std::size_t const bytes = 1 + random() % (16 * unit);
      auto* const data = static_cast<char*>(cache.allocate(bytes, stream));
      std::memset(data, mark, bytes);
      cache.release();
      overwritten += std::count(data, data + bytes, mark) != static_cast<std::ptrdiff_t>(bytes);
      cache.deallocate(data, bytes, stream);
    }
  };
  {
    std::vector<std::jthread> threads;
    for (char const mark : {'a', 'b', 'c', 'd'}) threads.emplace_back(work, mark);
  }
  CHECK(overwritten == 0);
  Stream const stream(device);
  void* const whole = reserve->allocate(reserved, stream);
  CHECK(whole == static_cast<void*>(start));
  reserve->deallocate(whole, reserved, stream);
}
