#include <cmath>
#include <mutex>
#include <random>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  using Counts = std::vector<std::int64_t>;
  constexpr double infinity = std::numeric_limits<double>::infinity();

  SLUICE_KERNEL void tally(Index i, View<int const> picks, View<double const> values, Counter::View count,
                           Total::View total, Histogram::View plain, WeightedHistogram::View weighted) {
    double const value = values[picks[i]];
    count.add();
    total.add(value);
    plain.fill(value);
    weighted.fill(picks[i], static_cast<float>(value));
  }

  /// Each row picks one of `values`.
  struct Tally : Consumer {
    explicit Tally(std::vector<double> all) : values(std::move(all)) {}

    Input<Numbers> input{this, "input", "Numbers"};
    Accumulator<Counter> count{this, "count"};
    Accumulator<Total> total{this, "total"};
    Accumulator<Histogram> plain{this, "plain", {10, 0, 1}};
    Accumulator<WeightedHistogram> weighted{this, "weighted", {2, 0, 4}};
    HostAccumulator<Counter> events{this, "events"};
    std::vector<double> values;
    std::vector<std::string> runs;

    void consume(ScopedContext& ctx) const override {
      auto const on_device = ctx.scratch<double>(static_cast<Index>(values.size()));
      ctx.upload(on_device, values);
      auto const in = ctx.get(input);
      ctx.launch<tally>(in.size(), in.value, on_device, ctx.get(count), ctx.get(total), ctx.get(plain),
                        ctx.get(weighted));
      ctx.get(events).add();
    }

    void end_run(EventId const& last) override {
      runs.push_back(fmt::format("{}: {} events, sum {}", last.run, events.of_run(), total.of_run()));
    }
  };

  double total_of(std::vector<double> const& values, Backend backend) {
    Bench bench(counting(static_cast<int>(values.size())), backend);
    auto const& tested = bench.add<Tally>("tally", {{"input", "source"}}, values);
    bench.run();
    return tested.total.of_job();
  }

  /// Notes a run whose events it saw before `begin_run` or after `end_run`.
  struct WatchRuns : Consumer {
    mutable std::mutex mutex;
    std::vector<std::uint64_t> begun;
    std::vector<std::uint64_t> ended;

    void begin_run(EventId const& first) override {
      std::scoped_lock const lock(mutex);
      begun.push_back(first.place);
    }

    void end_run(EventId const& last) override {
      std::scoped_lock const lock(mutex);
      ended.push_back(last.place);
      if (last.run == 99) throw Error("no such run");
    }

    void consume(ScopedContext& ctx) const override {
      std::scoped_lock const lock(mutex);
      auto const run = ctx.event().place / 5;
      if (begun.size() <= run || ended.size() > run) throw Error("it came outside its run");
    }
  };

  struct WriteRuns : Writer {
    std::string text;

    void begin_run(EventId const& first) override { text += fmt::format("<{}:", first.run); }
    void format(ScopedContext const& ctx, std::string& bytes) const override {
      bytes += std::to_string(ctx.event().place);
    }
    void commit(std::string_view bytes) override { text += bytes; }
    void end_run(EventId const&) override { text += '>'; }
  };
}  // namespace

TEST_CASE("a total is exact, and rounded once") {
  FOR_EACH_BACKEND;
  CHECK(total_of({1e300, 1, -1e300, 0x1p-1074, -0x1p-1074}, backend) == 1);
  CHECK(total_of({0x1p53, 1}, backend) == 0x1p53);
  CHECK(total_of({0x1p53, 1, 0x1p-900}, backend) == 0x1p53 + 2);
  CHECK(total_of({-0.1, -0.2, -0.3}, backend) == -0.6);
  CHECK(total_of({0x1p-1074, 0x1p-1074, 0x1p-1074}, backend) == 0x3p-1074);
  CHECK(total_of({1.7e308, 1.7e308, -1.7e308}, backend) == 1.7e308);
  CHECK(total_of({1.7e308, 1.7e308}, backend) == infinity);
  CHECK(total_of({-infinity, 5}, backend) == -infinity);
  CHECK(std::isnan(total_of({infinity, -infinity}, backend)));
  CHECK(std::isnan(total_of({1, std::nan("")}, backend)));
  CHECK(total_of({}, backend) == 0);
}

TEST_CASE("accumulators have the same bits for any back end, batch and thread count") {
  FOR_EACH_BACKEND;
  std::mt19937_64 random(GENERATE(1, 2));
  // Multiples of 2^-40 below 2^20, so that 128-bit integers give the true sums.
  std::vector<double> values(50);
  for (double& value : values) {
    value = std::ldexp(static_cast<int>(random() % (1 << 24)) - (1 << 23), static_cast<int>(random() % 37) - 40);
  }
  std::vector<InputEvent> input(60);
  __int128 sum = 0;
  __int128 first_bin = 0;
  std::int64_t rows = 0;
  for (auto& event : input) {
    for (auto size = random() % 300; size > 0; --size, ++rows) {
      int const pick = event.rows.emplace_back(static_cast<int>(random() % values.size()));
      sum += static_cast<std::int64_t>(std::ldexp(values[pick], 40));
      if (pick < 2) first_bin += static_cast<std::int64_t>(std::ldexp(values[pick], 40));
    }
  }
  Bench bench(input, backend, GENERATE(1, 7, 64), GENERATE(1, 4));
  auto const& tested = bench.add<Tally>("tally", {{"input", "source"}}, values);
  bench.run();
  CHECK(tested.count.of_job() == rows);
  CHECK(tested.total.of_job() == std::ldexp(static_cast<double>(sum), -40));
  CHECK(tested.weighted.of_job().bins[0].weight == std::ldexp(static_cast<double>(first_bin), -40));
}

TEST_CASE("a value on a bin's edge is in that bin, and none is lost") {
  FOR_EACH_BACKEND;
  std::vector const values{0.0, 0.3, std::nextafter(0.3, 0), 0.7, 0.6, 1.0, -1e-300, infinity, std::nan("")};
  Bench bench(counting(9), backend);
  auto const& tested = bench.add<Tally>("tally", {{"input", "source"}}, values);
  bench.run();
  auto const plain = tested.plain.of_job();
  CHECK(plain.bins == Counts{1, 0, 1, 1, 0, 0, 1, 1, 0, 0});
  CHECK(Counts{plain.below, plain.above, plain.nan} == Counts{1, 2, 1});
  auto const second = tested.weighted.of_job().bins[1];
  CHECK(second.count == 2);
  CHECK(second.weight == double{0.3F} + 0.7F);
  CHECK(second.weight_squared == double{0.3F * 0.3F} + 0.7F * 0.7F);
}

TEST_CASE("bins that make no sense are refused") {
  CHECK_THROWS_WITH(Histogram(0, 0, 1), mentions("from 1 to 1048576 bins"));
  for (double const high : {0.0, -1.0, infinity, std::nan("")})
    CHECK_THROWS_WITH(Histogram(5, 0, high), mentions("rise"));
}

TEST_CASE("each run has its own results, also if its number comes back") {
  FOR_EACH_BACKEND;
  Bench bench({{{0}, 5}, {{1}, 5}, {{2}, 3}, {{0, 0}, 5}, {{}, 9}}, backend, GENERATE(1, 2, 8));
  auto const& tested = bench.add<Tally>("tally", {{"input", "source"}}, std::vector{1.0, 2.0, 4.0});
  bench.run();
  CHECK(tested.runs == std::vector<std::string>{"5: 2 events, sum 3", "3: 1 events, sum 4", "5: 1 events, sum 2",
                                                "9: 1 events, sum 0"});
  CHECK(tested.total.of_job() == 9);
}

TEST_CASE("an event that fails after it was counted leaves no trace") {
  FOR_EACH_BACKEND;
  Bench bench(counting(6), backend, GENERATE(1, 4, 8));
  auto const& tested = bench.add<Tally>("tally", {{"input", "source"}}, std::vector<double>{1, 2, 4, 8, 16, 32});
  bench.add<Lambda>("late", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    if (ctx.event().number % 4 == 1) throw Error("as asked");
    self.pass_on(ctx);
  });
  bench.collect("late");
  bench.set("on_error", "skip").run();
  CHECK(tested.total.of_job() == 1 + 4 + 8 + 16);
  CHECK(tested.events.of_job() == 4);
}

TEST_CASE("runs begin before their first event and end after their last, in order") {
  FOR_EACH_BACKEND;
  Bench bench(counting(18, 5), backend, GENERATE(1, 3, 32), 4);
  auto const& watch = bench.add<WatchRuns>("watch", {});
  auto const& writer = bench.add<WriteRuns>("write", {});
  bench.run();
  CHECK(watch.begun == std::vector<std::uint64_t>{0, 5, 10, 15});
  CHECK(watch.ended == std::vector<std::uint64_t>{4, 9, 14, 17});
  CHECK(writer.text == "<1:01234><2:56789><3:1011121314><4:151617>");
}

TEST_CASE("a hook that throws fails the job, even one that skips events") {
  FOR_EACH_BACKEND;
  Bench bench({{{0}, 99}}, backend);
  bench.add<WatchRuns>("watch", {});
  CHECK_THROWS_WITH(bench.set("on_error", "skip").run(), "module 'watch', at the end of run 99: no such run");
}
