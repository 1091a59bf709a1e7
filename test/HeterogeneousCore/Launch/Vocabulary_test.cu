#include <numeric>

#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "docs/examples/SmallKernels.h"
#include "test/HeterogeneousCore/Launch/Trial.h"

namespace sluice::test::vocabulary {
  using Floats = std::vector<float>;
  constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
  constexpr float infinite = std::numeric_limits<float>::infinity();

  /// Of many magnitudes, so that another order of additions shows.
  Floats draw_floats(Trial& trial, Index size) {
    Floats values(size);
    for (auto& value : values)
      value = std::ldexp(std::normal_distribution<float>()(trial.random), trial.draw(1, -9, 9)[0]);
    return values;
  }

  /// The order that the manual gives for a team.
  float team_tree(Floats values) {
    if (values.empty()) return 0;
    for (std::size_t i = 256; i < values.size(); ++i) values[i % 256] += values[i];
    for (auto live = std::min<std::size_t>(values.size(), 256); live > 1; live = (live + 1) / 2) {
      for (std::size_t i = (live + 1) / 2; i < live; ++i) values[i - (live + 1) / 2] += values[i];
    }
    return values[0];
  }

  float whole_tree(Floats const& values) {
    Floats chunks;
    for (auto first = values.begin(); first < values.end();
         first += std::min<std::ptrdiff_t>(4096, values.end() - first)) {
      chunks.push_back(team_tree({first, first + std::min<std::ptrdiff_t>(4096, values.end() - first)}));
    }
    return chunks.size() > 1 ? whole_tree(chunks) : team_tree(chunks);
  }

  Floats products(Floats x, float const* y) {
    for (auto& value : x) value *= *y++;
    return x;
  }

  void axpy_dot_and_least(Trial& trial, Index size) {
    auto const x = draw_floats(trial, size);
    auto y = draw_floats(trial, size);
    auto const xs = trial.input(x);
    auto const ys = trial.input(y);
    auto const dot = trial.expect(Floats{whole_tree(products(x, y.data()))}, 1);
    auto const lowest = std::ranges::min_element(x);
    auto const least =
        trial.expect<Located<float>>({{size > 0 ? *lowest : infinite, size > 0 ? Index(lowest - x.begin()) : -1}}, 1);
    for (Index i = 0; i < size; ++i) y[i] += 3 * x[i];
    auto const after = trial.expect(Floats{whole_tree(y)}, 1);
    trial.run([=, &queue = trial.queue] {
      small_kernels::dot(queue, xs, ys, dot);
      small_kernels::least(queue, xs, least);
      small_kernels::axpy(queue, 3, xs, ys);
      reduce(queue, ys, after);
    });
  }

  void matrix_and_grid(Trial& trial, Index size) {
    Index const n = size + 2;
    auto const u = draw_floats(trial, n * n);
    auto const y = draw_floats(trial, n);
    Floats terms;
    Floats lines;
    for (Index i = 0; i < n; ++i) terms.push_back(y[i] * team_tree(products(y, &u[std::size_t(i) * n])));
    for (Index i = 1; i < n - 1; ++i) {
      Floats changes;
      for (Index at = i * n + 1; at < i * n + n - 1; ++at)
        changes.push_back((u[at - n] + u[at + n] + u[at - 1] + u[at + 1]) / 4 - u[at]);
      lines.push_back(team_tree(products(changes, changes.data())));
    }
    auto const us = trial.input(u).subspan(0, n * n);
    auto const next = trial.input(u).subspan(0, n * n);
    auto const ys = trial.input(y).subspan(0, n);
    auto const form = trial.expect(Floats{whole_tree(terms)}, 1);
    auto const residual = trial.expect(Floats{whole_tree(lines)}, 1);
    trial.run([=, &queue = trial.queue] {
      queue.with_scratch([&] { small_kernels::y_a_x(queue, ys, us, ys, form); });
      small_kernels::jacobi(queue, n, us, next, residual);
    });
  }

  void reduce_three_ways(Queue& queue, DeviceSpan<float> x, DeviceSpan<Index> count, DeviceSpan<float> least,
                         DeviceSpan<Located<float>> most, DeviceSpan<unsigned> bits) {
    auto const either = SLUICE_LAMBDA((), (unsigned a, unsigned b) { return a | b; });
    reduce(queue, x.size(), SLUICE_LAMBDA((x), (Index i) { return std::tuple(x[i] > 0, x[i], x[i], 1U << i % 7); }),
           count, into(least, Min()), into(most, ArgMax()), into(bits, 256U, either));
  }

  void several_results(Trial& trial, Index size) {
    Floats x;
    for (Index const number : trial.draw(size, -3, 4))
      x.push_back(number == 0 ? not_a_number : static_cast<float>(number));
    Located<float> most{-infinite, -1};
    float least = infinite;
    for (Index i = 0; i < size; ++i) {
      if (x[i] > most.value) most = {x[i], i};
      if (x[i] < least) least = x[i];
    }
    auto const positive = static_cast<Index>(std::ranges::count_if(x, [](float value) { return value > 0; }));
    trial.run(std::bind_front(reduce_three_ways, std::ref(trial.queue), trial.input(x),
                              trial.expect(Numbers{positive}, 1), trial.expect(Floats{least}, 1),
                              trial.expect<Located<float>>({most}, 1),
                              trial.expect<unsigned>({255 + (1U << std::min(size, 7))}, 1)));
  }

  void scan_select_and_sort(Queue& queue, DeviceSpan<Index> in, DeviceSpan<Index> rank, DeviceSpan<Index> sums,
                            DeviceSpan<Index> odd, DeviceSpan<Index> count, DeviceSpan<Index> sorted) {
    Index const factor = 3;
    inclusive_scan(queue, in.size(), SLUICE_LAMBDA((in, factor), (Index i) { return factor * in[i]; }), sums);
    select_indices(queue, in.size(), SLUICE_LAMBDA((in), (Index i) { return in[i] % 2 == 1; }), odd, count);
    sort(queue, in, sorted, SLUICE_LAMBDA((rank), (Index a, Index b) { return rank[a] < rank[b]; }));
  }

  void algorithms_with_lambdas(Trial& trial, Index size) {
    auto const in = trial.draw(size, 0, 19);
    auto const rank = trial.draw(20, 0, 5);
    Numbers sums;
    Numbers odd;
    for (Index i = 0; i < size; ++i) {
      sums.push_back((i > 0 ? sums.back() : 0) + 3 * in[i]);
      if (in[i] % 2 == 1) odd.push_back(i);
    }
    auto sorted = in;
    std::ranges::stable_sort(sorted, {}, [&](Index key) { return rank[key]; });
    Index const room = size + trial.spare;
    trial.run(std::bind_front(scan_select_and_sort, std::ref(trial.queue), trial.input(in), trial.input(rank),
                              trial.expect(sums, room), trial.expect(odd, room),
                              trial.expect(Numbers{static_cast<Index>(odd.size())}, 1), trial.expect(sorted, room)));
  }

  struct ByTens {
    SLUICE_KERNEL bool operator()(Index a, Index b) const { return a / 10 < b / 10; }
  };

  struct SortAndTest {
    SLUICE_KERNEL void operator()(Team<Index[]> team, View<Index const> in, View<Index> out, Index* facts) const {
      Index const size = in.size();
      team.for_each(size, [&](Index i) { out[i] = in[i]; });
      team.sort(size, out, team.shared(), ByTens());
      bool const has_zero = team.any(size, [&](Index i) { return in[i] == 0; });
      Index const zeros = team.reduce(size, [&](Index i) { return in[i] == 0; }, Sum());
      bool const are_small = team.all(size, [&](Index i) { return in[i] < 99; });
      auto const [sum, last] = team.reduce(size, [&](Index i) { return in[i]; }, Sum(), ArgMax());
      Values const found(sum, last.index);
      team.once([&] {
        facts[0] = has_zero ? zeros : 0;
        facts[1] = are_small;
        facts[2] = get<0>(found);
        facts[3] = get<1>(found);
      });
    }
  };

  void team_operations(Trial& trial, Index size) {
    auto const in = trial.draw(size, 0, 99);
    auto sorted = in;
    std::ranges::stable_sort(sorted, ByTens());
    Numbers const facts{static_cast<Index>(std::ranges::count(in, 0)), std::ranges::count(in, 99) == 0,
                        std::reduce(in.begin(), in.end()),
                        size > 0 ? Index(std::ranges::max_element(in) - in.begin()) : -1};
    trial.run([&queue = trial.queue, size, values = trial.input(in), out = trial.expect(sorted, size),
               found = trial.expect(facts, 4)] { queue.launch_teams({1, size}, SortAndTest(), values, out, found); });
  }

  template <class T>
  std::vector<T> scattered(Backend backend, Numbers const& bins, std::vector<T> const& values, Index count) {
    Trial trial({backend}, {}, {});
    auto const sums = trial.queue.make<T>(count);
    scatter_add(trial.queue, trial.input(bins), trial.input(values), sums);
    return trial.queue.read(sums);
  }

  void apply_atomics(Queue& queue, DeviceSpan<float> x, DeviceSpan<float> ends, DeviceSpan<unsigned> bits) {
    queue.launch(x.size(), SLUICE_LAMBDA((x, ends, bits), (Index i) {
                   atomic_min(ends[0], x[i]);
                   atomic_max(ends[1], x[i]);
                   atomic_and(bits[0], ~(1U << i));
                   atomic_or(bits[1], 1U << i);
                   atomic_xor(bits[2], 3U << i);
                 }));
  }

  TEST_CASE("the small kernels of the manual add in the order that it gives, and merge") {
    check_everywhere({1, 31, 33, 255, 257, 700, 4096, 4097, 20011}, axpy_dot_and_least);
    check_everywhere({1, 30, 290}, matrix_and_grid);
    check_merges(axpy_dot_and_least);
  }

  TEST_CASE("one reduction gives several results, and passes over NaN") {
    check_everywhere({1, 2, 300, 9000}, several_results);
  }

  TEST_CASE("scans, selections and sorts take lambdas with spans") {
    check_everywhere({1, 300, 9000}, algorithms_with_lambdas);
  }

  TEST_CASE("a team sorts, tests and reduces, with a shared array of any length") {
    check_everywhere({1, 2, 3, 64, 100, 1000, 12032}, team_operations);
  }

  TEST_CASE("a shared array that is too long is refused") {
    Queue queue{Device(Backend::cpu)};
    DeviceSpan<Index> const nothing;
    CHECK_THROWS_WITH(queue.launch_teams({1, 12033}, SortAndTest(), nothing, nothing, nothing),
                      Catch::Contains("0 to 12032"));
  }

  TEMPLATE_TEST_CASE("a scatter-add is accurate in each bin, in any order and on any back end", "", float, double) {
    Trial trial({Backend::cpu}, {}, {});
    constexpr Index count = 40;
    auto bins = trial.draw(20000, -1, count - 2);
    std::vector<TestType> values;
    std::vector<long double> exact(count);
    for (Index const bin : bins) {
      // The bins span the type's whole range, subnormal numbers too.
      int const power = (bin - 20) * (std::numeric_limits<TestType>::max_exponent + 8) / 20;
      values.push_back(std::ldexp(std::normal_distribution<TestType>(3, 1)(trial.random), power - 10));
      if (bin >= 0) exact[bin] += values.back();
    }
    auto const sums = scattered(Backend::cpu, bins, values, count);
    for (Index bin = 0; bin < count; ++bin) {
      CHECK(std::abs(sums[bin] - exact[bin]) <= std::numeric_limits<TestType>::epsilon() * exact[bin]);
    }
    std::ranges::reverse(bins);
    std::ranges::reverse(values);
    for (auto const backend : available_backends()) CHECK(scattered(backend, bins, values, count) == sums);
  }

  TEST_CASE("a scatter-add keeps infinities and NaN in their bins, and refuses a bin that is not there") {
    FOR_EACH_BACKEND;
    auto const sums =
        scattered<float>(backend, {0, 0, 1, 1, 2, 3, 3}, {infinite, 1, infinite, -infinite, not_a_number, 1, -3}, 4);
    CHECK((sums[0] == infinite && std::isnan(sums[1]) && std::isnan(sums[2]) && sums[3] == -2));
    CHECK_THROWS_WITH(scattered<float>(backend, {0, 4}, {1, 1}, 4), Catch::Contains("the bin 4"));
  }

  TEST_CASE("atomics find the ends of floats, and combine bits") {
    FOR_EACH_BACKEND;
    Trial trial({backend}, {}, {});
    auto const ends = trial.input(Floats{not_a_number, -infinite});
    auto const bits = trial.input<unsigned>({255, 64, 0});
    apply_atomics(trial.queue, trial.input(Floats{0.0F, not_a_number, -0.0F, 2.5F}), ends, bits);
    auto const found = trial.queue.read(ends);
    CHECK((found == Floats{0, 2.5F} && std::signbit(found[0])));
    CHECK(trial.queue.read(bits) == std::vector<unsigned>{240, 79, 17});
  }
}  // namespace sluice::test::vocabulary
