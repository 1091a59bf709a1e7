#include <random>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  SLUICE_KERNEL void mark_plane(Index2 at, Index width, View<int> out) {
    out[at.y * width + at.x] += 100 * at.y + at.x;
  }

  SLUICE_KERNEL void mark_space(Index3 at, Index3 size, View<int> out) {
    out[(at.z * size.y + at.y) * size.x + at.x] += 10000 * at.z + 100 * at.y + at.x;
  }

  SLUICE_KERNEL void refuse_odd(Index i, int value, Check even, int* launches) {
    if (i == 0) ++*launches;
    even.require(value % 2 == 0, value + i);
  }
}  // namespace

TEST_CASE("launches over two and three dimensions visit each point once, and merge") {
  FOR_EACH_BACKEND;
  std::mt19937 random(GENERATE(1, 2, 3));
  Queue queue{Device(backend)};
  std::vector<Index3> sizes{{0, 3, 3}, {3, 0, 3}, {1, 1, 1}, {70, 33, 20}};
  auto const side = [&] { return static_cast<Index>(1 + random() % 20); };
  while (sizes.size() < 10) sizes.push_back({side(), side(), side()});
  std::vector<DeviceBuffer<int>> cells;
  for (auto const size : sizes)
    queue.fill(cells.emplace_back(queue.make<int>(std::int64_t{size.x} * size.y * size.z)), 1);

  auto const before = queue.counts().launches_issued;
  queue.batch(10, [&](Index event) {
    auto const size = sizes[event];
    queue.launch<mark_space>(size, size, cells[event]);
    queue.launch<mark_plane>({size.x, size.y}, size.x, cells[event]);
  });
  if (backend != Backend::cpu) CHECK(queue.counts().launches_issued - before == 2);

  for (std::size_t event = 0; event < sizes.size(); ++event) {
    std::vector<int> expected;
    for (Index z = 0; z < sizes[event].z; ++z) {
      for (Index y = 0; y < sizes[event].y; ++y) {
        for (Index x = 0; x < sizes[event].x; ++x) expected.push_back(1 + 10000 * z + (z == 0 ? 2 : 1) * (100 * y + x));
      }
    }
    CHECK(queue.read(cells[event]) == expected);
  }
}

TEST_CASE("a launch over too many points, or a negative side, is refused") {
  Queue queue{Device(Backend::cpu)};
  for (Index2 const size : {Index2{1 << 16, 1 << 15}, Index2{-2, -2}}) {
    CHECK_THROWS_WITH(queue.launch<mark_plane>(size, 1, DeviceSpan<int>()), mentions("the limit is 2147483647"));
  }
}

TEST_CASE("without a pipeline a failed check stops its own call of the batch, and `wait` reports it") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const launches = queue.make<int>(3);
  queue.fill(launches, 0);
  queue.batch(3, [&](Index event) {
    auto const even = queue.check("{} is odd");
    for (int again = 0; again < 3; ++again) queue.launch<refuse_odd>(500, event, even, launches.subspan(event, 1));
  });
  CHECK_THROWS_WITH(queue.wait(), "1 is odd");
  CHECK(queue.read(launches) == std::vector{3, 1, 3});
}
