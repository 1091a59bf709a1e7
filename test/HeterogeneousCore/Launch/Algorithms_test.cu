#include <algorithm>
#include <cmath>
#include <future>
#include <limits>
#include <numeric>

#include "HeterogeneousCore/Launch/interface/Association.h"
#include "HeterogeneousCore/Launch/interface/Histogram.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "test/HeterogeneousCore/Launch/Trial.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  Numbers const uneven_sizes{1, 33, 1024, 1025, 4096, 4097, 8192, 8193, 20001};

  void scan_event(Trial& trial, Index size) {
    auto const numbers = trial.draw(size, -300, 700);
    Numbers before(size);
    Numbers through(size);
    std::exclusive_scan(numbers.begin(), numbers.end(), before.begin(), 0);
    std::inclusive_scan(numbers.begin(), numbers.end(), through.begin());
    Numbers const sum{std::accumulate(numbers.begin(), numbers.end(), 0)};
    auto const in = trial.input(numbers);
    auto const exclusive = trial.expect(before, in.capacity());
    auto const inclusive = trial.expect(through, in.capacity());
    auto const exclusive_total = trial.expect(sum, 1);
    auto const inclusive_total = trial.expect(sum, 1);
    trial.run([=, &queue = trial.queue] {
      exclusive_scan(queue, in, exclusive, exclusive_total);
      queue.copy(inclusive.subspan(0, size), in.subspan(0, size));
      inclusive_scan(queue, DeviceSpan<Index>(inclusive.device_pointer(), in.size()), inclusive, inclusive_total);
    });
  }

  void reduce_event(Trial& trial, Index size) {
    auto const numbers = trial.draw(size, -300, 700);
    auto const in = trial.input(numbers);
    auto const sum = trial.expect(Numbers{std::accumulate(numbers.begin(), numbers.end(), 5)}, 1);
    auto const least = trial.expect(Numbers{size == 0 ? 9999 : *std::min_element(numbers.begin(), numbers.end())}, 1);
    trial.run([=, &queue = trial.queue] {
      reduce(queue, in, sum, 5);
      reduce(queue, in, least, 9999, Min{});
    });
  }

  struct Above {
    Index bound;
    SLUICE_KERNEL bool operator()(Index number) const { return number > bound; }
  };

  void select_event(Trial& trial, Index size) {
    auto const numbers = trial.draw(size, 1, 3);
    Above const keep{trial.draw(1, 0, 3)[0]};
    Numbers flags;
    Numbers values;
    Numbers indices;
    for (Index i = 0; i < size; ++i) {
      flags.push_back(keep(numbers[i]) ? -numbers[i] : 0);
      if (!keep(numbers[i])) continue;
      values.push_back(numbers[i]);
      indices.push_back(i);
    }
    auto const in = trial.input(numbers);
    auto const flagged = trial.input(flags);
    auto const kept = static_cast<Index>(values.size());
    std::vector<DeviceSpan<Index>> outs;
    for (auto const& expected : {values, values, indices, indices}) outs.push_back(trial.expect(expected, kept));
    auto const gathered = trial.expect(values, in.capacity());
    auto const counts = trial.expect(Numbers(4, kept), 4);
    trial.run([=, &queue = trial.queue] {
      select(queue, in, keep, outs[0], counts.subspan(0, 1));
      select(queue, in, flagged, outs[1], counts.subspan(1, 1));
      select_indices(queue, in, keep, outs[2], counts.subspan(2, 1));
      gather(queue, select_indices(queue, flagged, outs[3], counts.subspan(3, 1)), in, gathered);
    });
  }

  template <std::size_t Bytes>
  struct ByteRecord {
    std::uint8_t bytes[Bytes]{};
  };

  template <std::size_t Bytes>
  void select_bytes_event(Trial& trial, Index size) {
    using Element = ByteRecord<Bytes>;
    auto const flags = trial.draw(size, 0, 2);
    std::vector<Element> elements(size);
    std::vector<Element> kept;
    for (Index i = 0; i < size; ++i) {
      for (auto& byte : elements[i].bytes) byte = static_cast<std::uint8_t>(trial.random());
      if (flags[i] != 0) kept.push_back(elements[i]);
    }
    auto const in = trial.input(elements);
    auto const flagged = trial.input(flags);
    auto const out = trial.expect(kept, size);
    auto const count = trial.expect(Numbers{static_cast<Index>(kept.size())}, 1);
    trial.run([=, &queue = trial.queue] { select(queue, in, flagged, out, count); });
  }

  Trial::MakeEvent histogram_event(Index bins) {
    return [bins](Trial& trial, Index size) {
      auto const keys = trial.draw(size, -2, bins + 2);
      Numbers expected(bins);
      std::vector<float> values;
      for (Index const key : keys) {
        if (key >= 0 && key < bins) ++expected[key];
        values.push_back(static_cast<float>(3 * key + trial.draw(1, 0, 2)[0] - 10));
      }
      auto const integers = trial.input(keys);
      auto const floats = trial.input(values);
      auto const of_integers = trial.expect(expected, bins);
      auto const of_floats = trial.expect(expected, bins);
      trial.run([=, &queue = trial.queue] {
        histogram(queue, integers, of_integers);
        histogram(queue, floats, -10, static_cast<float>(3 * bins - 10), of_floats);
      });
    };
  }

  void associate_keys(Trial& trial, Numbers const& keys, Index groups) {
    std::vector<Numbers> members(groups + 1);
    for (Index i = 0; i < std::ssize(keys); ++i) members[keys[i] < 0 ? groups : keys[i]].push_back(i);
    Numbers starts;
    Numbers listed;
    for (auto const& group : members) {
      starts.push_back(static_cast<Index>(listed.size()));
      listed.insert(listed.end(), group.begin(), group.end());
    }
    auto const in = trial.input(keys);
    auto const offsets = trial.expect(starts, groups + 1);
    auto const targets = trial.expect(listed, in.capacity() + 2);
    trial.run([=, &queue = trial.queue] { associate(queue, in, offsets, targets); });
  }

  void small_groups_event(Trial& trial, Index size) {
    associate_keys(trial, trial.draw(size, -3, size / 2 - 1), size + trial.spare);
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

TEST_CASE("scans agree with the standard library, in place too") { check_everywhere(uneven_sizes, scan_event); }

TEST_CASE("reductions agree with the standard library") { check_everywhere(uneven_sizes, reduce_event); }

TEST_CASE("a selection keeps order, by flags or by a predicate") { check_everywhere(uneven_sizes, select_event); }

TEST_CASE("a selection takes elements of any size") {
  FOR_EACH_BACKEND;
  for (auto const event : {select_bytes_event<1>, select_bytes_event<12>, select_bytes_event<161>}) {
    check_events({backend}, {30, 12345}, event);
  }
}

TEST_CASE("a histogram counts each key and value in its bin") {
  check_everywhere({1, 300, 8192, 8193}, histogram_event(GENERATE(1, 49, 4097)));
}

TEST_CASE("an association lists each of many small groups in rising order") {
  check_everywhere({1, 255, 256, 4097, 9000}, small_groups_event);
}

TEST_CASE("an association takes no groups, or a few huge ones") {
  FOR_EACH_BACKEND;
  Index const groups = GENERATE(0, 1, 3);
  check_events({backend}, {7, 40000},
               [&](Trial& trial, Index size) { associate_keys(trial, trial.draw(size, -1, groups - 1), groups); });
}

TEST_CASE("a key past the last group of an association is an error that names it") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const keys = queue.make<Index>(5);
  queue.upload(keys, Numbers{3, 1, max_index, 0, 7});
  associate(queue, keys, queue.make<Index>(3), queue.make<Index>(5));
  CHECK_THROWS_WITH(queue.wait(), mentions("the key 3, which is past its last group"));
}

TEST_CASE("the algorithms merge across events of uneven sizes") {
  check_merges(scan_event);
  check_merges(reduce_event);
  check_merges(select_event);
  check_merges(histogram_event(10));
  check_merges(small_groups_event);
}

TEST_CASE("eight threads run algorithms at once") {
  FOR_EACH_BACKEND;
  auto const run = [backend](Index seed) {
    auto const event = [](Trial& trial, Index size) {
      for (auto const make : {scan_event, reduce_event, small_groups_event}) make(trial, size);
    };
    return Trial({backend, seed % 2 == 0}, {100, 100 + 1400 * seed}, event, seed).wrong_outputs();
  };
  std::vector<std::future<Numbers>> threads(8);
  for (Index seed = 0; seed < std::ssize(threads); ++seed) threads[seed] = std::async(std::launch::async, run, seed);
  for (auto& thread : threads) CHECK(thread.get() == none);
}

TEST_CASE("a histogram leaves out NaN, its upper edge and all outside") {
  FOR_EACH_BACKEND;
  check_events({backend}, {1}, [](Trial& trial, Index) {
    double const nan = std::numeric_limits<double>::quiet_NaN();
    auto const values = trial.input<double>({nan, HUGE_VAL, -HUGE_VAL, -1, -1.001, 1e-300, 1e-301, -0.0, -0.6, 1e300});
    auto const keys = trial.input<std::int64_t>({INT64_MIN, (std::int64_t{1} << 32) + 1, 1, -1, 2});
    auto const of_values = trial.expect(Numbers{2, 2}, 2);
    auto const of_keys = trial.expect(Numbers{0, 1}, 2);
    trial.run([=, &queue = trial.queue] {
      histogram(queue, values, -1, 1e-300, of_values);
      histogram(queue, keys, of_keys);
    });
  });
}

TEST_CASE("each bin of a histogram holds its lower edge, whatever the type of the values") {
  FOR_EACH_BACKEND;
  check_events({backend}, {1}, [](Trial& trial, Index) {
    auto const floats = trial.input<float>({0.5F});
    auto const doubles = trial.input<double>({0x1p53});
    auto const of_floats = trial.expect(Numbers{0, 0, 0, 0, 1, 0, 0, 0, 0, 0}, 10);
    // Doubles are 2 apart here, so the first five edges coincide.
    auto const of_doubles = trial.expect(Numbers{0, 0, 0, 0, 1, 0, 0, 0}, 8);
    trial.run([=, &queue = trial.queue] {
      histogram(queue, floats, 0.1, 1.1, of_floats);
      histogram(queue, doubles, 0x1p53, 0x1p53 + 2, of_doubles);
    });
  });
}

TEST_CASE("a long histogram puts the values at and beside each edge where a short one does") {
  FOR_EACH_BACKEND;
  auto const range =
      GENERATE(detail::UniformBins{0.1, 1.1}, detail::UniformBins{-3, 7e-50}, detail::UniformBins{1e6, 1e6 + 3},
               detail::UniformBins{-3e38, 3e38}, detail::UniformBins{-1e300, 1e300}, detail::UniformBins{0, 1e-42});
  Index const bins = GENERATE(1, 10, 1024, 1025);
  auto const event = [&]<class T>(T infinity) {
    return [=](Trial& trial, Index size) {
      std::vector<T> values{infinity, -infinity, std::numeric_limits<T>::quiet_NaN(), -T{0}};
      for (Index const edge : trial.draw(size / 3, 0, bins)) {
        constexpr double largest = std::numeric_limits<T>::max();
        auto const value = static_cast<T>(std::clamp(range.edge(edge, bins), -largest, largest));
        values.insert(values.end(), {std::nextafter(value, -infinity), value, std::nextafter(value, infinity)});
      }
      Numbers expected(bins);
      for (T const value : values) {
        if (Index const bin = range(value, bins); bin != detail::no_bin) ++expected[bin];
      }
      trial.run([=, in = trial.input(values), out = trial.expect(expected, bins), &queue = trial.queue] {
        histogram(queue, in, range.low, range.high, out);
      });
    };
  };
  CAPTURE(range.low, range.high, bins);
  check_events({backend}, {10000}, event(HUGE_VALF));
  check_events({backend}, {10000}, event(HUGE_VAL));
}

TEST_CASE("scans and selections of hundreds of tiles are right, with sums past 32 bits too") {
  FOR_EACH_BACKEND;
  check_events({backend, true, 5}, {1'500'007}, [](Trial& trial, Index size) {
    auto const numbers = trial.draw(size, -max_index, max_index);
    std::vector<std::int64_t> through(size);
    std::inclusive_scan(numbers.begin(), numbers.end(), through.begin(), std::plus{}, std::int64_t{0});
    auto const in = trial.input(numbers);
    trial.run(
        [in, out = trial.expect(through, in.capacity()), &queue = trial.queue] { inclusive_scan(queue, in, out); });
    select_event(trial, size);
  });
}

TEST_CASE("a selection that does not fit is reported, and writes nothing past its output") {
  FOR_EACH_BACKEND;
  bool const by_gather = GENERATE(false, true);
  Trial overfull({backend}, {5000}, [&](Trial& trial, Index size) {
    auto const in = trial.input(Numbers(size, 7));
    auto const count = trial.expect(Numbers{size}, 1);
    auto const out = trial.expect(Numbers(by_gather ? 0 : 10, 7), 10);
    trial.run([=, &queue = trial.queue] {
      if (by_gather) return gather(queue, select_indices(queue, in, queue.scratch<Index>(size), count), in, out);
      select(queue, in, Above{0}, out, count);
    });
  });
  CHECK_THROWS_WITH(overfull.queue.wait(), mentions("size of 5000 on the device, but its capacity is 10"));
  CHECK(overfull.wrong_outputs() == none);
}

TEST_CASE("the algorithms refuse arguments that cannot work") {
  Queue queue{Device(Backend::cpu)};
  auto const four = queue.make<Index>(4);
  auto const three = queue.make<Index>(3);
  auto const count = queue.make<Index>(1);
  auto const values = queue.make<float>(4);
  CHECK_THROWS_WITH(inclusive_scan(queue, four, three), mentions("3 elements cannot be written from one of 4"));
  CHECK_THROWS_WITH(gather(queue, four, count, three), mentions("3 elements cannot be written from one of 4"));
  CHECK_THROWS_WITH(gather(queue, three, four, four), mentions("gather cannot work in place"));
  CHECK_THROWS_WITH(select(queue, four, Above{0}, four.subspan(3, 1), count), mentions("select cannot work in place"));
  DeviceSpan<Index> const counted(four.device_pointer(), size_on_device(count, 4));
  CHECK_THROWS_WITH(select(queue, counted, Above{0}, three, count), mentions("over the size of its input"));
  CHECK_THROWS_WITH(histogram(queue, values, 1, 1, three), mentions("cannot range from 1 to 1"));
  CHECK_THROWS_WITH(histogram(queue, values, 0, INFINITY, three), mentions("cannot range from 0 to inf"));
  CHECK_THROWS_WITH(associate(queue, four, count, three), mentions("4 keys needs as many targets"));
  CHECK_THROWS_WITH(associate(queue, three, count.subspan(0, 0), four), mentions("one more offset than groups"));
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
