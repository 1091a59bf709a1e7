#include <atomic>

#include <numeric>
#include <random>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "HeterogeneousCore/Launch/interface/Histogram.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "test/support/Backends.h"
#include "test/support/Catch.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace record_once_test {
  using Body = Lambda::Body;

  std::vector<InputEvent> drawn_events(int count, int most_rows, unsigned seed = 1) {
    std::mt19937 random(seed);
    std::vector<InputEvent> events(count);
    for (auto& event : events) {
      event.rows.resize(random() % 5 == 0 ? 0 : random() % (most_rows + 1));
      for (int& value : event.rows) value = static_cast<int>(random() % 1000);
    }
    return events;
  }

  struct Outcome {
    RowsByEvent rows;
    std::vector<std::string> skipped;
    detail::ModuleReport report;
  };

  Outcome run_body(std::vector<InputEvent> const& events, Backend backend, char const* recording, Body const& body) {
    Bench bench(events, backend, static_cast<int>(events.size()));
    bench.set("recording", recording).set("on_error", "skip");
    bench.add<Lambda>("tested", {{"input", "source"}}, body);
    auto const& rows = bench.collect("tested");
    auto const report = bench.run();
    return {rows, bench.skipped, module_named(report, "tested")};
  }

  /// Events of a thread's, a warp's and a block's worth of rows, and tiny ones around a large one.
  void check_same_both_ways(Backend backend, Body const& body) {
    auto mixed = drawn_events(40, 6, 4);

    mixed[17].rows.resize(9000);
    std::iota(mixed[17].rows.rbegin(), mixed[17].rows.rend(), 0);
    // Only many events make a GPU's teams narrow.
    int const many = test::is_gpu(backend) ? 5000 : 60;
    for (auto const& events : {drawn_events(many, 7), drawn_events(many / 10, 150, 2), drawn_events(6, 700, 3), mixed,
                               std::vector<InputEvent>(3)}) {
      CAPTURE(events.size());
      auto const once = run_body(events, backend, "auto", body);
      auto const each = run_body(events, Backend::cpu, "per_event", body);
      CAPTURE(once.report.why_per_event);
      CHECK(once.report.recording() == "once per batch");
      CHECK(each.report.recording() == "per event");
      CHECK(once.rows.size() + once.skipped.size() == events.size());
      CHECK((once.rows == each.rows));
      CHECK(once.skipped == each.skipped);
    }
  }

  struct IsOdd {
    SLUICE_KERNEL bool operator()(int value) const { return value % 2 == 1; }
  };

  struct ByLastDigit {
    SLUICE_KERNEL bool operator()(int a, int b) const { return a % 10 < b % 10; }
  };

  SLUICE_KERNEL void mirror(Index i, View<int const> in, int* out) { out[i] = in[in.size() - 1 - i] + i; }
  SLUICE_KERNEL void add_one(Index i, Numbers::ConstView in, Numbers::View out) { out.value[i] = in.value[i] + 1; }
  SLUICE_KERNEL void to_float(Index i, View<int const> in, View<float> out) {
    out[i] = 1 / (0.3F + static_cast<float>(in[i]));
  }
  SLUICE_KERNEL void to_bits(Index, float const* in, int* out) { *out = bit_cast<int>(*in); }
  SLUICE_KERNEL void to_key(Index i, View<int const> in, View<Index> keys) { keys[i] = in[i] % (in.size() + 1) - 1; }
  SLUICE_KERNEL void draw(Index i, Random random, View<int> out) { out[i] = random.stream(i).below(1000000); }
  SLUICE_KERNEL void refuse_sevens(Index i, View<int const> in, Check check) { check.require(in[i] % 97 != 7, in[i]); }

  SLUICE_KERNEL void add_strip(Strip strip, View<int const> in, View<int> out) {
    for (Index i = strip.first(); i <= strip.last(); ++i) out[i] = in[i] + i;
  }

  SLUICE_KERNEL void fill_box(Index2 at, View<int const> in, View<int> out) {
    out[at.y * 3 + at.x] = in.size() * at.x + at.y;
  }

  template <int Cells>
  struct Memory {
    int cells[Cells];
  };

  template <int Cells>
  SLUICE_KERNEL void running_share(Team<Memory<Cells>> team, View<int const> in, View<int> out) {
    team.for_each(Cells, [&](Index i) { team.shared().cells[i] = i + in.size(); });
    int const total = team.sum(in.size(), [&](Index i) { return in[i]; });
    team.exclusive_scan(
        in.size(), [&](Index i) { return in[i]; },
        [&](Index i, int before) { out[i] = total - before + team.shared().cells[i % Cells]; });
  }

  template <auto Kernel>
  void by_teams(ScopedContext& ctx, Lambda const& self) {
    auto const in = ctx.get(self.input).value;
    ctx.launch_teams<Kernel>(1, in, ctx.make(self.output, in.size()).value);
  }

  DeviceSpan<int> odd_values(ScopedContext& ctx, Lambda const& self) {
    auto const in = ctx.get(self.input).value;
    return select(ctx, in, IsOdd{}, ctx.scratch<int>(capacity_of(in)), ctx.scalar<Index>());
  }

  std::map<std::string, Body> bodies() {
    std::map<std::string, Body> all;
    all["a row of its own"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input);
      ctx.launch<add_one>(in.size(), in, ctx.make(self.output, in.size()));
    };
    all["other rows, the index and the size"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input).value;
      ctx.launch<mirror>(in.size(), in, ctx.make(self.output, in.size()).value);
    };
    all["strips"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input).value;
      ctx.launch<add_strip>(in.size(), in, ctx.make(self.output, in.size()).value);
    };
    all["a box"] = [](ScopedContext& ctx, Lambda const& self) {
      ctx.launch<fill_box>({3, 2}, ctx.get(self.input).value, ctx.make(self.output, 6).value);
    };
    all["teams with little memory"] = by_teams<running_share<4>>;
    all["teams with more memory"] = by_teams<running_share<300>>;
    all["teams with much memory"] = by_teams<running_share<3000>>;
    all["copy, fill and subspan"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const out = ctx.make(self.output, 5).value;
      ctx.fill(out, 7);
      auto const sum = ctx.scalar<int>();
      reduce(ctx, ctx.get(self.input).value, sum);
      ctx.copy(out.subspan(3, 1), sum);
    };
    all["a sum of floats"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = odd_values(ctx, self);
      auto const floats = ctx.scratch<float>(in.size());
      auto const sum = ctx.scalar<float>();
      ctx.launch<to_float>(in.size(), in, floats);
      reduce(ctx, floats, sum);
      ctx.launch<to_bits>(1, sum, ctx.make(self.output, 1).value);
    };
    all["scan"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = odd_values(ctx, self);
      inclusive_scan(ctx, in, ctx.make(self.output, in.size()).value);
    };
    all["select and gather_rows"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input);
      auto const kept =
          select_indices(ctx, in.value, IsOdd{}, ctx.scratch<Index>(capacity_of(in)), ctx.scalar<Index>());
      gather_rows(ctx, kept, in, ctx.make(self.output, kept.size()));
    };
    all["radix sort"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input).value;
      sort_indices(ctx, in, ctx.make(self.output, in.size()).value, Greater{});
    };
    all["merge sort"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = odd_values(ctx, self);
      sort(ctx, in, ctx.make(self.output, in.size()).value, ByLastDigit{});
    };
    all["histogram"] = [](ScopedContext& ctx, Lambda const& self) {
      histogram(ctx, ctx.get(self.input).value, ctx.make(self.output, capacity_of(ctx.get(self.input)) * 2 + 3).value);
    };
    all["associate"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input).value;
      auto const keys = ctx.scratch<Index>(in.size());
      ctx.launch<to_key>(in.size(), in, keys);
      associate(ctx, keys, ctx.scratch<Index>(capacity_of(in) + 1), ctx.make(self.output, in.size()).value);
    };
    all["random numbers"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const size = ctx.get(self.input).size();
      ctx.launch<draw>(size, ctx.random(), ctx.make(self.output, size).value);
    };
    all["an overflow"] = [](ScopedContext& ctx, Lambda const& self) {
      auto const count = ctx.scalar<Index>();
      select(ctx, ctx.get(self.input).value, IsOdd{}, ctx.make(self.output, size_on_device(count, 2)).value, count);
    };
    return all;
  }

  struct Hidden {
    Random random;
    Extent size;
  };

  SLUICE_KERNEL void draw_hidden(Index i, Hidden hidden, View<int> out) {
    out[i] = hidden.random.stream(i).below(1000);
  }

  SLUICE_KERNEL void is_long(Index, View<int const> in, Index least, bool* keeps) { *keeps = in.size() >= least; }
  SLUICE_KERNEL void add_up(Index i, View<int const> in, Counter::View sum) { sum.add(in[i]); }

  Body keeps_at_least(Index least) {
    return [least](ScopedContext& ctx, Lambda const& self) {
      auto const keeps = ctx.scalar<bool>();
      ctx.launch<is_long>(1, ctx.get(self.input).value, least, keeps);
      ctx.keep_if(keeps);
      self.pass_on(ctx);
    };
  }

  struct SumByRun : Consumer {
    Input<Numbers> input{this, "input", "Numbers"};
    Accumulator<Counter> sum{this, "sum"};
    std::vector<std::int64_t> by_run;

    void consume(ScopedContext& ctx) const override {
      auto const in = ctx.get(input).value;
      ctx.launch<add_up>(in.size(), in, ctx.get(sum));
    }

    void end_run(EventId const&) override { by_run.push_back(sum.of_run()); }
  };

  TEST_CASE("each kind of command gives the same bits when it is recorded once") {
    FOR_EACH_BACKEND;
    for (auto const& [name, body] : bodies()) {
      INFO(name);
      check_same_both_ways(backend, body);
    }
  }

  TEST_CASE("a check fails the same events when it is recorded once", "[failing-check]") {
    FOR_EACH_BACKEND;
    check_same_both_ways(backend, [](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input).value;
      ctx.launch<refuse_sevens>(in.size(), in, ctx.check("it has the value {}"));
      self.pass_on(ctx);
    });
  }

  TEST_CASE("a module that is recorded once is called once for a hundred thousand events, and launches once") {
    FOR_EACH_BACKEND;
    std::atomic<int> calls = 0;
    auto const add = bodies().at("a row of its own");
    auto const outcome = run_body(std::vector<InputEvent>(100000, {{1, 2, 3, 4}}), backend, "auto",
                                  [&](ScopedContext& ctx, Lambda const& self) {
                                    ++calls;
                                    add(ctx, self);
                                  });
    CHECK(calls == 1);
    CHECK(outcome.report.counts.launches_issued == 1);
    CHECK(outcome.report.counts.launches_recorded == 100000);
    CHECK(std::ranges::count(outcome.rows, Rows{2, 3, 4, 5}, &RowsByEvent::value_type::second) == 100000);
  }

  TEST_CASE("a module that looks at one event is recorded for each, and the report says why") {
    FOR_EACH_BACKEND;
    auto const fill = [](ScopedContext& ctx, Lambda const& self, int value) {
      ctx.fill(ctx.make(self.output, ctx.get(self.input).size()).value, value);
    };
    std::vector<std::pair<std::string, Body>> const cases{
        {"capacity()",
         [&](ScopedContext& ctx, Lambda const& self) noexcept { fill(ctx, self, ctx.get(self.input).capacity()); }},
        {"event()",
         [&](ScopedContext& ctx, Lambda const& self) { fill(ctx, self, static_cast<int>(ctx.event().number)); }},
        {"draws random numbers",
         [&](ScopedContext& ctx, Lambda const& self) { fill(ctx, self, ctx.random().below(1000)); }},
        {"device_pointer()",
         [](ScopedContext& ctx, Lambda const& self) {
           auto const in = ctx.get(self.input).value;
           ctx.launch<mirror>(in.size(), in, ctx.make(self.output, in.size()).value.device_pointer());
         }},
        {"inside another value",
         [](ScopedContext& ctx, Lambda const& self) {
           auto const size = ctx.get(self.input).size();
           ctx.launch<draw_hidden>(size, Hidden{ctx.random(), 0}, ctx.make(self.output, size).value);
         }},
        {"inside another value",
         [](ScopedContext& ctx, Lambda const& self) {
           auto const size = ctx.get(self.input).size();
           ctx.launch<draw_hidden>(size, Hidden{{1, 2, 3, 4}, size}, ctx.make(self.output, size).value);
         }},
        {"uploads",
         [](ScopedContext& ctx, Lambda const& self) { ctx.upload(ctx.make(self.output, 2).value, Rows{4, 5}); }},
        {"threw", [](ScopedContext& ctx, Lambda const& self) {
           ctx.copy(ctx.make(self.output, 3).value, ctx.scratch<int>(-1));
         }}};
    auto const events = drawn_events(30, 6);
    for (auto const& [reason, body] : cases) {
      auto const found = run_body(events, backend, "auto", body);
      auto const each = run_body(events, backend, "per_event", body);
      CHECK(found.report.recording() == "per event");
      CHECK_THAT(found.report.why_per_event, mentions(reason));
      CHECK(found.rows == each.rows);
      CHECK(found.skipped == each.skipped);
    }
  }

  TEST_CASE("a recording that is given up adds nothing to an accumulator") {
    FOR_EACH_BACKEND;
    struct AddThenLook : SumByRun {
      void consume(ScopedContext& ctx) const override {
        SumByRun::consume(ctx);
        ctx.event();
      }
    };
    Bench bench(counting(10), backend, 10);
    auto const& added = bench.add<AddThenLook>("sum", {{"input", "source"}});
    bench.run();
    CHECK(added.sum.of_job() == 45);
  }

  TEST_CASE("filters that are recorded once mask later modules, over several runs") {
    FOR_EACH_BACKEND;
    auto events = drawn_events(200, 8);
    std::vector<std::int64_t> sums(4);
    std::uint64_t passed_first = 0;
    RowsByEvent expected;
    for (std::size_t i = 0; auto& event : events) {
      event.run = i / 50;
      passed_first += event.rows.size() >= 2;
      if (event.rows.size() >= 5) sums[i / 50] = std::reduce(event.rows.begin(), event.rows.end(), sums[i / 50]);
      if (event.rows.size() >= 5) expected[i] = event.rows;
      ++i;
    }
    Bench bench(events, backend, GENERATE(200, 64));
    bench.add<Lambda>("first", {{"input", "source"}}, keeps_at_least(2));
    bench.add<Lambda>("second", {{"input", "first"}}, keeps_at_least(5));
    auto const& sum = bench.add<SumByRun>("sum", {{"input", "second"}});
    auto const& rows = bench.collect("second");
    auto const report = bench.run();
    CHECK(rows == expected);
    CHECK(sum.by_run == sums);
    for (auto const* const name : {"first", "second", "sum"})
      CHECK(module_named(report, name).recording() == "once per batch");
    CHECK(module_named(report, "second").events == passed_first);
    CHECK(module_named(report, "second").rejected == passed_first - expected.size());
    CHECK(module_named(report, "sum").events == expected.size());
  }
}  // namespace record_once_test
