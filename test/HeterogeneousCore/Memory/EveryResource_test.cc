// What every resource and adaptor promises.

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/HeterogeneousCore/Memory/Marks.h"
#include "test/HeterogeneousCore/Memory/Recipes.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  std::size_t random_bytes(std::mt19937& random, Recipe const& recipe) {
    auto const scale = random() % 30 == 0 ? 22 : 8 + random() % 8;
    return std::min(1 + random() % (std::size_t{1} << scale), recipe.largest_bytes);
  }

  std::uintptr_t address_of(void* data) { return reinterpret_cast<std::uintptr_t>(data); }
}  // namespace

TEST_CASE("0 bytes give null, every block is aligned, and impossible sizes do no harm", "[resource]") {
  FOR_EACH_RESOURCE;
  Subject const subject(recipe, device, 64 << 20);
  Marker marker(device);
  auto const& stream = marker.queue.stream();
  CHECK(subject->allocate(0, stream) == nullptr);
  subject->deallocate(nullptr, 0, stream);
  for (std::size_t const bytes : {SIZE_MAX, SIZE_MAX - 255, SIZE_MAX - 4096, SIZE_MAX / 2 + 1}) {
    CHECK_THROWS_AS(subject->allocate(bytes, stream), OutOfMemory);
  }
  CHECK_THROWS_AS(subject->allocate(MemoryResource::largest_block, stream), Error);
  CHECK_THROWS_WITH(subject->allocate(1, Stream(Device(Backend::emulated, 1))), mentions("different devices"));
  std::vector<Marker::Block> blocks;
  for (std::size_t const bytes : {1, 255, 256, 257, 1000, 65537}) {
    blocks.push_back(marker.allocate(*subject.resource, bytes, blocks.size()));
    CHECK(address_of(blocks.back().data) % 256 == 0);
  }
  for (auto const& block : blocks) marker.free(*subject.resource, block);
  CHECK(marker.overwritten() == 0);
}

TEST_CASE("live blocks never overlap, and none is handed out while a queue still uses it", "[resource]") {
  FOR_EACH_RESOURCE;
  auto const seed = GENERATE(1, 2);
  INFO("with seed " << seed);
  std::mt19937 random(seed);
  Subject const subject(recipe, device);
  std::deque<Marker> markers;
  for (int i = 0; i < 3; ++i) markers.emplace_back(device);
  std::map<std::uintptr_t, std::pair<Marker::Block, Marker*>> live;
  int overlaps = 0;
  auto const free_one = [&](Marker& on) {
    auto const [block, owner] =
        live.extract(std::next(live.begin(), static_cast<int>(random() % live.size()))).mapped();
    if (owner != &on) on.queue.wait_for(owner->queue.record());
    if (random() % 16 == 0) on.stall();
    on.free(*subject.resource, block);
  };
  for (int step = 0; step < 200; ++step) {
    auto& marker = markers[random() % markers.size()];
    if (random() % 20 == 0) marker.queue.wait();
    if (live.size() > random() % 24) {
      free_one(marker);
      continue;
    }
    auto const block = marker.allocate(*subject.resource, random_bytes(random, recipe), step);
    overlaps += live.try_emplace(address_of(block.data), block, &marker).second ? 0 : 1;
    auto const overlap = [](auto const& low, auto const& high) {
      return low.first + low.second.first.bytes > high.first;
    };
    overlaps += std::ranges::adjacent_find(live, overlap) == live.end() ? 0 : 1;
  }
  while (!live.empty()) free_one(markers[0]);
  CHECK(overlaps == 0);
  for (auto& marker : markers) CHECK(marker.overwritten() == 0);
}

TEST_CASE("a block freed on a stalled queue is safe from the others, and outlives the resource", "[resource]") {
  FOR_EACH_RESOURCE;
  Marker stalled(device);
  Marker other(device);
  {
    Subject const subject(recipe, device);
    auto const first = stalled.allocate(*subject.resource, 5000, 1);
    stalled.stall();
    stalled.free(*subject.resource, first);
    other.free(*subject.resource, other.allocate(*subject.resource, 5000, 2));
    CHECK(other.overwritten() == 0);
    auto const last = stalled.allocate(*subject.resource, 5000, 3);
    stalled.stall();
    stalled.free(*subject.resource, last);
  }
  CHECK(stalled.overwritten() == 0);
}

TEST_CASE("queues may be destroyed before the blocks that they took or freed", "[resource]") {
  FOR_EACH_RESOURCE;
  Subject const subject(recipe, device, 16 << 20);
  Marker lasting(device);
  for (std::uint8_t round = 0; round < 20; ++round) {
    Marker::Block kept{};
    {
      Marker brief(device);
      kept = brief.allocate(*subject.resource, 100000, round);
      brief.free(*subject.resource, brief.allocate(*subject.resource, 200000, 100));
    }
    lasting.free(*subject.resource, kept);
  }
  CHECK(lasting.overwritten() == 0);
}

TEST_CASE("blocks may be freed on another thread", "[resource]") {
  FOR_EACH_RESOURCE;
  Subject const subject(recipe, device);
  std::mutex mutex;
  std::vector<std::pair<Marker::Block, ReadyEvent>> passed;
  std::atomic<int> overwritten = 0;
  auto const work = [&](int seed) {
    std::mt19937 random(seed);
    Marker marker(device);
    for (int step = 0; step < 30; ++step) {
      std::pair own(marker.allocate(*subject.resource, random_bytes(random, recipe), random()), ReadyEvent());
      own.second = marker.queue.record();
      {
        std::scoped_lock const lock(mutex);
        passed.push_back(own);
        if (passed.size() < 8) continue;
        std::swap(passed[random() % passed.size()], passed.back());
        own = passed.back();
        passed.pop_back();
      }
      marker.queue.wait_for(own.second);
      marker.free(*subject.resource, own.first);
    }
    overwritten += marker.overwritten();
  };
  {
    std::vector<std::jthread> threads;
    for (int seed = 0; seed < 4; ++seed) {
      threads.emplace_back(work, seed);
      if (!recipe.is_thread_safe) threads.back().join();
    }
  }
  Marker last(device);
  for (auto const& [block, ready] : passed) last.free(*subject.resource, block);
  CHECK(overwritten + last.overwritten() == 0);
}

TEST_CASE("a resource that has run out serves again, in other sizes too", "[resource]") {
  FOR_EACH_RESOURCE;
  constexpr std::size_t limit = 8 << 20;
  Subject const subject(recipe, device, limit);
  Marker one(device);
  Marker other(device);
  std::array markers{&one, &other};
  for (std::size_t const wanted : {256 << 10, 3 << 20, 128 << 10}) {
    auto const bytes = std::min(wanted, recipe.largest_bytes);
    std::vector<Marker::Block> blocks;
    auto const exhaust = [&] {
      while (blocks.size() <= limit / bytes)
        blocks.push_back(markers[0]->allocate(*subject.resource, bytes, blocks.size()));
    };
    CHECK_THROWS_AS(exhaust(), OutOfMemory);
    CHECK(blocks.size() * bytes >= limit * 3 / (recipe.largest_bytes == SIZE_MAX ? 4 : 8));
    markers[0]->stall();
    for (auto const& block : blocks) markers[0]->free(*subject.resource, block);
    std::swap(markers[0], markers[1]);
  }
  for (auto* const marker : markers) CHECK(marker->overwritten() == 0);
}

TEST_CASE("after a device fault a resource still takes its blocks back", "[resource]") {
  auto const& recipe = recipes()[GENERATE(range(0UL, recipes().size()))];
  INFO("of " << recipe.name);
  EmulatedOptions const faults({.launches_before_fault = 12});
  Device const device(Backend::emulated);
  auto const blocks_before = emulated::live_blocks();
  {
    Marker first(device);
    Subject const subject(recipe, device);
    Marker second(device);
    auto const kept = first.allocate(*subject.resource, 1000, 1);
    second.free(*subject.resource, second.allocate(*subject.resource, 1000, 2));
    auto const scratch = first.queue.make<int>(1);
    auto const fault = [&] {
      for (int i = 0; i < 20; ++i) first.queue.fill(scratch, 0);
    };
    CHECK_THROWS_AS(fault(), DeviceError);
    subject->deallocate(kept.data, kept.bytes, first.queue.stream());
  }
  CHECK(emulated::live_blocks() == blocks_before);
}
