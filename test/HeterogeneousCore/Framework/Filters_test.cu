#include <atomic>

#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  SLUICE_KERNEL void is_multiple(Index, Numbers::ConstView in, int of, bool* keeps) { *keeps = in.value[0] % of == 0; }

  /// Passes its input on if the first row is a multiple.
  Lambda::Body keep_multiples(int of, bool on_device) {
    return [=](ScopedContext& ctx, Lambda const& self) {
      if (!on_device && ctx.event().number % of != 0) return ctx.reject();
      self.pass_on(ctx);
      if (!on_device) return;
      auto const keeps = ctx.scalar<bool>();
      ctx.launch<is_multiple>(1, ctx.get(self.input), of, keeps);
      ctx.keep_if(keeps);
    };
  }

  void pass_on(ScopedContext& ctx, Lambda const& self) { self.pass_on(ctx); }

  /// One row for each input: its first value, or -1 if it is absent.
  struct Firsts : Producer {
    Optional<Input<Numbers>> on_device{this, "on_device", "Numbers"};
    List<Optional<HostInput<Numbers>>> on_host{this, "on_host", "More numbers"};
    Output<Numbers> output{this, "numbers"};

    void produce(ScopedContext& ctx) const override {
      Rows rows{-1};
      for (auto const& input : on_host) {
        auto const table = ctx.get(input);
        rows.push_back(table ? table->value[0] : -1);
      }
      auto const out = ctx.make(output, static_cast<Index>(rows.size()));
      ctx.upload(out.value, rows);
      if (auto const in = ctx.get(on_device)) ctx.copy(out.value.subspan(0, 1), in->value);
    }
  };

  struct CountInputs : Producer {
    List<Input<Numbers>> all{this, "all", "Numbers"};
    Output<Numbers> output{this, "numbers"};

    void produce(ScopedContext& ctx) const override {
      ctx.fill(ctx.make(output, 1).value, static_cast<int>(all.size()));
    }
  };
}  // namespace

TEST_CASE("a rejection skips what depends on it, and nothing else") {
  FOR_EACH_BACKEND;
  bool const on_device = GENERATE(false, true);
  Bench bench(counting(10), backend, GENERATE(1, 4, 16));
  bench.add<Lambda>("even", {{"input", "source"}}, keep_multiples(2, on_device));
  bench.add<Lambda>("after", {{"input", "even"}}, pass_on);
  bench.add<Lambda>("thirds", {{"input", "source"}}, keep_multiples(3, !on_device));
  bench.add<Lambda>("beside", {{"input", "source"}}, pass_on);
  auto const& after = bench.collect("after");
  auto const& both = bench.collect("beside", "even,thirds");
  auto const& gated = bench.collect("beside", "thirds");
  auto const& all = bench.collect("source");
  auto const report = bench.run();
  CHECK(after == RowsByEvent{{0, {0}}, {2, {2}}, {4, {4}}, {6, {6}}, {8, {8}}});
  CHECK(both == RowsByEvent{{0, {0}}, {6, {6}}});
  CHECK(gated == RowsByEvent{{0, {0}}, {3, {3}}, {6, {6}}, {9, {9}}});
  CHECK(all.size() == 10);
  CHECK(module_named(report, "even").rejected == 5);
  CHECK(module_named(report, "after").events == 5);
  CHECK(module_named(report, "beside").events == 10);
}

TEST_CASE("what only a gated module reads is copied only for the events that are kept") {
  FOR_EACH_OF(asynchronous_backends());
  Bench bench(counting(100), backend, 100);
  bench.add<Lambda>("rare", {{"input", "source"}}, keep_multiples(50, true));
  bench.add<Lambda>("large", {{"input", "source"}},
                    [](ScopedContext& ctx, Lambda const& self) { ctx.fill(ctx.make(self.output, 10000).value, 7); });
  auto const& out = bench.collect("large", "rare");
  auto const report = bench.run();
  CHECK(out == RowsByEvent{{0, Rows(10000, 7)}, {50, Rows(10000, 7)}});
  CHECK(report.modules.back().counts.copies_recorded == 2);
}

TEST_CASE("an optional input may be unnamed or absent, and a list needs all its products") {
  FOR_EACH_BACKEND;
  Bench bench(counting(7), backend, GENERATE(1, 8));
  bench.add<Lambda>("even", {{"input", "source"}}, keep_multiples(2, true));
  bench.add<Lambda>("thirds", {{"input", "source"}}, keep_multiples(3, false));
  bench.add<Firsts>("firsts", {{"on_device", "even"}, {"on_host", "thirds,source,even"}});
  bench.add<Firsts>("none", {{"on_host", "[]"}});
  bench.add<CountInputs>("count", {{"all", "even,source,thirds"}});
  auto const& firsts = bench.collect("firsts");
  auto const& none = bench.collect("none");
  auto const& count = bench.collect("count");
  bench.run();
  for (int i = 0; i < 7; ++i) {
    int const even = i % 2 == 0 ? i : -1;
    CHECK(firsts.at(i) == Rows{even, i % 3 == 0 ? i : -1, i, even});
    CHECK(none.at(i) == Rows{-1});
  }
  CHECK(count == RowsByEvent{{0, {3}}, {6, {3}}});
}

TEST_CASE("a producer that nothing needs does not run") {
  FOR_EACH_BACKEND;
  std::atomic<int> calls{0};
  auto const counted = [&](ScopedContext& ctx, Lambda const& self) {
    ++calls;
    self.pass_on(ctx);
  };
  Bench bench(counting(5), backend);
  bench.set("recording", "per_event");
  bench.add<Lambda>("idle", {{"input", "source"}}, counted);
  bench.add<Lambda>("also_idle", {{"input", "idle"}}, counted);
  bench.add<Lambda>("gate", {{"input", "source"}}, counted);
  auto const& out = bench.collect("source", "gate");
  auto const report = bench.run();
  CHECK(out.size() == 5);
  CHECK(calls == 5);
  CHECK(report.unneeded.size() == 2);
}

TEST_CASE("only_if names producers, and forms no cycle") {
  Bench bench(counting(1), Backend::cpu);
  SECTION("unknown") {
    bench.add<Lambda>("trigger", {{"input", "source"}}, pass_on);
    bench.collect("source", "triger");
    CHECK_THROWS_WITH(bench.run(), mentions("there is no producer 'triger'; did you mean 'trigger'?"));
  }
  SECTION("cycle") {
    bench.add<Lambda>("a", {{"input", "source"}, {"only_if", "b"}}, pass_on);
    bench.add<Lambda>("b", {{"input", "a"}}, pass_on);
    CHECK_THROWS_WITH(bench.run(), mentions("cycle"));
  }
}

TEST_CASE("emulated finds a verdict that nothing wrote") {
  Bench bench(counting(1), Backend::emulated);
  bench.add<Lambda>("lazy", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    self.pass_on(ctx);
    ctx.keep_if(ctx.scalar<bool>());
  });
  bench.collect("lazy");
  CHECK_THROWS_WITH(bench.run(), mentions("module 'lazy', event 0: the flag for `keep_if` is neither"));
}
