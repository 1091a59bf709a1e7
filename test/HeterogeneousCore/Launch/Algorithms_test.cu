#include <algorithm>
#include <future>
#include <numeric>
#include <random>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  using Numbers = std::vector<int>;

  Numbers random_numbers(std::size_t size, std::mt19937& random) {
    Numbers numbers(size);
    for (auto& number : numbers) number = static_cast<int>(random() % 1000) - 300;
    return numbers;
  }

  /// Leaves many elements equal, which shows whether a sort is stable.
  struct ByTens {
    SLUICE_KERNEL bool operator()(int a, int b) const { return a / 10 < b / 10; }
  };

  struct Results {
    Numbers scanned;
    Numbers sorted;
    Numbers total_sum_least;
    bool operator==(Results const&) const = default;
  };

  Results on_host(Numbers const& in) {
    Results results{Numbers(in.size()), in, {}};
    std::exclusive_scan(in.begin(), in.end(), results.scanned.begin(), 0);
    std::stable_sort(results.sorted.begin(), results.sorted.end(), ByTens{});
    int const sum = std::accumulate(in.begin(), in.end(), 0);
    results.total_sum_least = {sum, sum + 5, in.empty() ? 9999 : *std::min_element(in.begin(), in.end())};
    return results;
  }

  /// With spare rows, the size is known only on the device.
  struct DeviceEvent {
    DeviceEvent(Queue& queue, Numbers const& in, Index spare)
        : rows(static_cast<Index>(in.size())),
          count(queue.make<Index>(1)),
          scanned(queue.make<int>(rows + spare)),
          sorted(queue.make<int>(rows + spare)),
          scalars(queue.make<int>(3)) {
      queue.upload(scanned.subspan(0, rows), in);
      queue.fill(count, rows);
      input = DeviceSpan<int>(scanned.device_pointer(), spare > 0 ? size_on_device(count, rows + spare) : rows);
    }

    void process(Queue& queue) const {
      sort(queue, input, sorted, ByTens{});
      reduce(queue, input, scalars.subspan(1, 1), 5);
      reduce(queue, input, scalars.subspan(2, 1), 9999, Min{});
      exclusive_scan(queue, input, scanned, scalars);
    }

    Results read(Queue& queue) const {
      return {queue.read(scanned.subspan(0, rows)), queue.read(sorted.subspan(0, rows)), queue.read(scalars)};
    }

    Index rows;
    DeviceBuffer<Index> count;
    DeviceBuffer<int> scanned;
    DeviceBuffer<int> sorted;
    DeviceBuffer<int> scalars;
    DeviceSpan<int> input;
  };

  bool matches_the_host(Backend backend, std::vector<std::size_t> const& sizes, bool merged, Index spare,
                        unsigned seed) {
    std::mt19937 random(seed);
    Queue queue{Device(backend)};
    std::vector<Numbers> inputs;
    std::vector<DeviceEvent> events;
    events.reserve(sizes.size());
    for (auto const size : sizes) events.emplace_back(queue, inputs.emplace_back(random_numbers(size, random)), spare);
    if (merged) {
      queue.batch(static_cast<Index>(events.size()), [&](Index e) { events[e].process(queue); });
    } else {
      for (auto const& event : events) event.process(queue);
    }
    return std::equal(events.begin(), events.end(), inputs.begin(),
                      [&](auto const& event, auto const& in) { return event.read(queue) == on_host(in); });
  }

  float float_sum(Backend backend, std::vector<float> const& values, Index spare) {
    Queue queue{Device(backend)};
    auto const size = static_cast<Index>(values.size());
    auto const data = queue.make<float>(size + spare);
    auto const count = queue.make<Index>(1);
    auto const sum = queue.make<float>(1);
    queue.upload(data.subspan(0, size), values);
    queue.fill(count, size);
    reduce(queue, DeviceSpan<float>(data.device_pointer(), size_on_device(count, size + spare)), sum);
    return queue.read(sum)[0];
  }
}  // namespace

TEST_CASE("scan, sort and reduce agree with the standard library") {
  FOR_EACH_BACKEND;
  bool const merged = GENERATE(false, true);
  Index const spare = GENERATE(0, 5000);
  CAPTURE(merged, spare);
  CHECK(matches_the_host(backend, {0, 5, 0}, merged, spare, 1));
  CHECK(matches_the_host(backend, {0, 0, 0}, merged, spare, 1));
  CHECK(matches_the_host(backend, {1, 32, 33, 65, 1024, 1025, 4096, 4097, 8192, 20001}, merged, spare, 2));
}

TEST_CASE("eight threads scan, sort and reduce at once") {
  FOR_EACH_BACKEND;
  std::vector<std::future<bool>> threads;
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::vector<std::size_t> const sizes{100, 100 + 1400 * seed, 10000};
    threads.push_back(std::async(std::launch::async, matches_the_host, backend, sizes, seed % 2 == 0, 0, seed));
  }
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("a scan longer than all its chunks at their shortest is right") {
  FOR_EACH_BACKEND;
  Index const size = 4096 * 1024 + 3;
  Queue queue{Device(backend)};
  auto const flags = queue.make<bool>(size);
  auto const places = queue.make<std::int64_t>(size);
  queue.fill(flags, true);
  exclusive_scan(queue, flags, places);
  std::vector<std::int64_t> expected(size);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK((queue.read(places) == expected));
}

TEST_CASE("a float sum has the same bits on every back end and at every capacity") {
  FOR_EACH_BACKEND;
  std::mt19937 random(3);
  std::vector<float> values(GENERATE(3, 300, 4096, 70001));
  for (auto& value : values) value = std::uniform_real_distribution<float>(0, 1000)(random);
  float const reference = float_sum(Backend::cpu, values, 0);
  CHECK(std::abs(reference / std::accumulate(values.begin(), values.end(), 0.0) - 1) < 1e-6);
  CHECK(float_sum(backend, values, 0) == reference);
  CHECK(float_sum(backend, values, 9000) == reference);
}
