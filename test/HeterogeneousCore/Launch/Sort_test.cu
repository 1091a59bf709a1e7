#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "test/HeterogeneousCore/Launch/Trial.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  /// Leaves many elements equal, which shows whether a sort is stable.
  struct ByTens {
    SLUICE_KERNEL bool operator()(Index a, Index b) const { return a / 10 < b / 10; }
  };

  struct NoOrder {
    SLUICE_KERNEL bool operator()(Index a, Index b) const { return (a + 2 * b) % 3 == 0; }
  };

  struct IsOdd {
    SLUICE_KERNEL bool operator()(Index number) const { return number % 2 != 0; }
  };

  Numbers first_indices(Index size) {
    Numbers indices(size);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }

  Numbers stable_order(Index size, std::function<bool(Index, Index)> const& before) {
    auto order = first_indices(size);
    std::stable_sort(order.begin(), order.end(), before);
    return order;
  }

  /// Any bits at all, with many repeats.
  template <class T>
  std::vector<T> random_keys(Trial& trial, Index size) {
    std::vector<T> keys(size);
    for (Index i = 0; i < size; ++i) {
      std::uint64_t const bits = (std::uint64_t{trial.random()} << 32) | trial.random();
      std::memcpy(&keys[i], &bits, sizeof(T));
      if (trial.random() % 3 == 0) keys[i] = keys[trial.random() % (i + 1)];
    }
    return keys;
  }

  template <class T, class Compare>
  void expect_order(Trial& trial, std::vector<T> const& keys, Numbers const& order, Compare less) {
    std::vector<T> sorted;
    for (Index const i : order) sorted.push_back(keys[i]);
    auto const in = trial.input(keys);
    auto const values = trial.input(first_indices(static_cast<Index>(keys.size())));
    auto const sorted_keys = trial.expect(sorted, in.capacity());
    auto const sorted_values = trial.expect(order, in.capacity());
    trial.run([=, &queue = trial.queue] { sort_by_key(queue, in, values, sorted_keys, sorted_values, less); });
  }

  template <class T, class Compare = Less>
  void random_event(Trial& trial, Index size) {
    auto const keys = random_keys<T>(trial, size);
    expect_order(trial, keys, stable_order(size, [&](Index a, Index b) { return Compare{}(keys[a], keys[b]); }),
                 Compare{});
  }

  template <class T>
  void check_special_floats(Backend backend) {
    using Limits = std::numeric_limits<T>;
    T const nan = Limits::quiet_NaN();
    std::vector<T> const keys{nan, 0,  -nan, -T{0}, Limits::infinity(), -Limits::infinity(), 0, Limits::denorm_min(),
                              -1,  nan};
    Numbers const rising{5, 8, 1, 3, 6, 7, 4, 0, 2, 9};
    Numbers const falling{4, 7, 1, 3, 6, 8, 5, 0, 2, 9};
    CHECK(stable_order(10, [&](Index a, Index b) { return Less{}(keys[a], keys[b]); }) == rising);
    CHECK(stable_order(10, [&](Index a, Index b) { return Greater{}(keys[a], keys[b]); }) == falling);
    check_events({backend}, {10}, [&](Trial& trial, Index) {
      expect_order(trial, keys, rising, Less{});
      expect_order(trial, keys, falling, Greater{});
    });
  }

  /// Among floats, half are zeros, infinities and NaNs of either sign, and their nearest neighbours.
  template <class T, class Compare = Less>
  void keys_only_event(Trial& trial, Index size) {
    auto keys = random_keys<T>(trial, size);
    if constexpr (std::floating_point<T>) {
      using Word = detail::KeyWord<T>;
      constexpr Word sign = ~(~Word{0} >> 1);
      auto const infinity = std::bit_cast<Word>(std::numeric_limits<T>::infinity());
      std::array<Word, 6> const edges{0, 1, infinity - 1, infinity, infinity + 1, sign - 1};
      for (auto& key : keys) {
        if (trial.random() % 2 == 0) continue;
        key = std::bit_cast<T>(edges[trial.random() % edges.size()] | (trial.random() % 2 == 0 ? 0 : sign));
      }
    }
    auto const in = trial.input(keys);
    std::stable_sort(keys.begin(), keys.end(), Compare{});
    trial.run([in, out = trial.expect(keys, in.capacity()), &queue = trial.queue] { sort(queue, in, out, Compare{}); });
  }

  SLUICE_KERNEL void fail_with_7(Index, Check check) { check.require(false, 7); }
}  // namespace

TEST_CASE("a sort of numbers agrees with std::stable_sort") {
  check_everywhere({1, 127, 128, 513, 1000, 2304, 2305, 4097, 9001, 36864, 36865}, random_event<float>);
}

TEST_CASE("a sort in the caller's order agrees with std::stable_sort") {
  check_everywhere({1, 8, 9, 17, 513, 1024, 2500}, [](Trial& trial, Index size) {
    auto const keys = trial.draw(size, -300, 700);
    expect_order(trial, keys, stable_order(size, [&](Index a, Index b) { return keys[a] / 10 < keys[b] / 10; }),
                 ByTens{});
  });
}

TEST_CASE("a sort takes numbers of each width and sign, rising and falling") {
  FOR_EACH_BACKEND;
  for (auto const event : {random_event<std::int8_t>, random_event<std::uint16_t, Greater>, random_event<Index>,
                           random_event<std::int64_t, Greater>, random_event<std::uint64_t>, random_event<double>}) {
    check_events({backend, true, 1}, {50, 700, 4200, 37000}, event);
  }
}

TEST_CASE("a sort is right whichever bytes its keys share") {
  FOR_EACH_BACKEND;
  Index const varying = GENERATE(0, 0x0f, 0x0f00, 0x0f000f, 0x0f0f0f00);
  check_events({backend}, {600, 4200, 37000}, [&](Trial& trial, Index size) {
    auto keys = random_keys<Index>(trial, size);
    for (auto& key : keys) key &= varying;
    auto const order = stable_order(size, [&](Index a, Index b) { return keys[a] < keys[b]; });
    auto const in = trial.input(keys);
    std::sort(keys.begin(), keys.end());
    auto const sorted = trial.expect(keys, size);
    auto const indices = trial.expect(order, size);
    trial.run([=, &queue = trial.queue] {
      sort(queue, in, sorted);
      sort_indices(queue, in, indices);
    });
  });
}

TEST_CASE("a sort longer than all its chunks at their shortest is right") {
  FOR_EACH_BACKEND;
  check_events({backend}, {2048 * 1024 + 3}, [](Trial& trial, Index size) {
    constexpr Index period = 251;
    std::vector<std::int8_t> keys(size);
    Numbers order;
    for (Index first = 0; first < period; ++first) {
      for (Index i = first; i < size; i += period) {
        keys[i] = static_cast<std::int8_t>(first - 128);
        order.push_back(i);
      }
    }
    auto const in = trial.input(keys);
    trial.run([in, out = trial.expect(order, size), &queue = trial.queue] { sort_indices(queue, in, out); });
  });
}

TEST_CASE("a sort puts NaN last, and takes -0 for 0") {
  FOR_EACH_BACKEND;
  check_special_floats<float>(backend);
  check_special_floats<double>(backend);
}

TEST_CASE("a sort of any length keeps the order and the bits of equal keys, alone or merged") {
  FOR_EACH_BACKEND;
  auto const event = GENERATE(as<Trial::MakeEvent>{}, keys_only_event<float>, keys_only_event<float, Greater>,
                              keys_only_event<double, Greater>, keys_only_event<Index>, keys_only_event<Index, Greater>,
                              keys_only_event<std::uint32_t>, random_event<std::int16_t>);
  for (Setting const setting : {Setting{backend, false, 0}, {backend, false, 700}, {backend, true, 0}}) {
    check_events(setting, {100, 1500, 5000, 40009}, event);
  }
}

TEST_CASE("a sort writes nothing once its event has failed") {
  FOR_EACH_BACKEND;
  Trial failed({backend}, {GENERATE(100, 1000, 5000, 40000)}, [](Trial& trial, Index size) {
    auto const in = trial.input(random_keys<float>(trial, size));
    trial.run([in, out = trial.expect(std::vector<float>{}, size), &queue = trial.queue] {
      queue.launch<fail_with_7>(1, queue.check("failed with {}"));
      sort(queue, in, out);
    });
  });
  CHECK_THROWS_WITH(failed.queue.wait(), mentions("failed with 7"));
  CHECK(failed.wrong_outputs() == none);
}

TEST_CASE("a sort of any length reports a size past its capacity") {
  FOR_EACH_BACKEND;
  Index const capacity = GENERATE(0, 100, 1000, 5000, 40000);
  Queue queue{Device(backend)};
  auto const keys = queue.make<float>(capacity);
  auto const sorted = queue.make<float>(capacity);
  auto const count = queue.make<Index>(1);
  queue.fill(count, capacity + 1);
  sort(queue, keys.with_size(size_on_device(count, capacity)), sorted);
  CHECK_THROWS_WITH(queue.wait(), mentions("but its capacity is " + std::to_string(capacity)));
}

TEST_CASE("a sort under no valid order still gives only indices of its input") {
  FOR_EACH_BACKEND;
  Index const size = 1001;
  Queue queue{Device(backend)};
  auto const keys = queue.make<Index>(size);
  auto const order = queue.make<Index>(size);
  queue.upload(keys, first_indices(size));
  auto const indices = queue.read(sort_indices(queue, keys, order, NoOrder{}));
  CHECK(std::ranges::count_if(indices, [&](Index i) { return i >= 0 && i < size; }) == size);
}

TEST_CASE("sorts merge across events of uneven sizes") {
  check_merges(random_event<double>);
  check_merges(random_event<Index, ByTens>);
}

TEST_CASE("a sort refuses to work in place") {
  Queue queue{Device(Backend::cpu)};
  auto const keys = queue.make<Index>(4);
  CHECK_THROWS_WITH(sort(queue, keys, keys), mentions("a sort cannot work in place"));
}

TEST_CASE("a selection that feeds a sort with ties gives the same bytes for every emulated seed") {
  EmulatedOptions const options({.seed = GENERATE(range(std::uint64_t{1}, std::uint64_t{7}))});
  check_events({Backend::emulated}, {0, 500, 10000}, [](Trial& trial, Index size) {
    auto const numbers = trial.draw(size, 0, 20);
    auto expected = stable_order(size, [&](Index a, Index b) { return numbers[a] < numbers[b]; });
    std::erase_if(expected, [&](Index i) { return numbers[i] % 2 == 0; });
    auto const in = trial.input(numbers);
    auto const out = trial.expect(expected, size);
    trial.run([=, &queue = trial.queue] {
      auto const kept = select_indices(queue, in, IsOdd{}, queue.scratch<Index>(size), queue.scalar<Index>());
      auto const keys = queue.scratch<Index>(kept.size());
      gather(queue, kept, in, keys);
      gather(queue, sort_indices(queue, keys, queue.scratch<Index>(size)), kept, out);
    });
  });
}
