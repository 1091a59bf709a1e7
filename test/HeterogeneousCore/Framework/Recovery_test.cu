// Events that fail in kernels, are skipped, or do not fit.

#include <atomic>

#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  using Places = std::vector<std::uint64_t>;

  SLUICE_KERNEL void copy_unless_negative(Index i, Numbers::ConstView in, Check positive, Numbers::View out) {
    if (positive.require(in.value[i] >= 0, in.value[i])) out.value[i] = in.value[i];
  }

  SLUICE_KERNEL void look_up(Index i, Numbers::ConstView in, Numbers::View out) {
    out.value[i] = in.value[in.value[i]];
  }

  void refuse_negative(ScopedContext& ctx, Lambda const& self) {
    auto const in = ctx.get(self.input);
    ctx.launch<copy_unless_negative>(in.size(), in, ctx.check("{} is negative"), ctx.make(self.output, in.size()));
  }

  /// Follows each value as an index, so it faults on what a failed event has left unwritten.
  void follow(ScopedContext& ctx, Lambda const& self) {
    auto const in = ctx.get(self.input);
    ctx.launch<look_up>(in.size(), in, ctx.make(self.output, in.size()));
  }

  /// Takes as many KiB of scratch memory as the event has rows.
  void hog(ScopedContext& ctx, Lambda const& self) {
    ctx.fill(ctx.scratch<int>(256 * ctx.get(self.input).capacity()), 0);
    self.pass_on(ctx);
  }

  struct CountCalls : Consumer {
    HostInput<Numbers> input{this, "input", "Numbers"};
    mutable std::atomic<int> calls{0};
    void consume(ScopedContext&) const override { ++calls; }
  };

  struct CountEvents : Consumer {
    HostAccumulator<Counter> events{this, "events"};
    void consume(ScopedContext& ctx) const override { ctx.get(events).add(); }
  };

  SLUICE_KERNEL void count_row(Index, Counter::View rows) { rows.add(); }

  struct CountRows : Consumer {
    Input<Numbers> input{this, "input", "Numbers"};
    HostInput<Numbers> on_host{this, "on_host", "Has the batch wait first"};
    Accumulator<Counter> rows{this, "rows"};
    void consume(ScopedContext& ctx) const override { ctx.launch<count_row>(ctx.get(input).size(), ctx.get(rows)); }
  };

  SLUICE_KERNEL void explode(Index, View<int const> in, int* out) { *out = in[in[0]]; }
}  // namespace

TEST_CASE("a kernel's check names the module, the event and the least value, and later launches skip the event",
          "[failing-check]") {
  FOR_EACH_BACKEND;
  Bench bench({{{1, 0}}, {{0, -3, -7, -5}}, {{}}, {{-1}}, {{0}}}, backend, GENERATE(1, 8));
  bench.add<Lambda>("check", {{"input", "source"}}, refuse_negative);
  bench.add<Lambda>("again", {{"input", "check"}}, refuse_negative);
  bench.add<Lambda>("follow", {{"input", "again"}}, follow);
  auto const& out = bench.collect("follow");
  bench.set("debug", GENERATE(false, true));
  SECTION("stop") { CHECK_THROWS_WITH(bench.run(), "module 'check', event 1: -7 is negative"); }
  SECTION("skip") {
    auto const report = bench.set("on_error", "skip").run();
    CHECK(out == RowsByEvent{{0, {0, 1}}, {2, {}}, {4, {0}}});
    CHECK(bench.skipped == std::vector<std::string>{"module 'check', event 1: -7 is negative",
                                                    "module 'check', event 3: -1 is negative"});
    CHECK(report.events == 5);
    CHECK(report.events_skipped == 2);
  }
}

TEST_CASE("a failed check stops no command that serves the whole batch", "[failing-check]") {
  FOR_EACH_BACKEND;
  Bench bench({{{0}}, {{1, 2}}, {{-1}}}, backend, 8);
  bench.add<Lambda>("check", {{"input", "source"}}, refuse_negative);
  auto const& counter = bench.add<CountRows>("count", {{"input", "check"}, {"on_host", "check"}});
  bench.set("on_error", "skip").run();
  CHECK(counter.rows.of_job() == 3);
}

TEST_CASE("a skipped event is in no output, even one that had been formatted, and host consumers run once") {
  FOR_EACH_BACKEND;
  struct Picky : Writer {
    void format(ScopedContext const& ctx, std::string&) const override {
      if (ctx.event().number == 3) throw Error("as asked");
    }
    void commit(std::string_view) override {}
  };
  Bench bench(counting(6), backend, 8);
  auto const& consumer = bench.add<CountCalls>("count", {{"input", "source"}});
  auto const& out = bench.collect("source");
  bench.add<Picky>("picky", {});
  bench.set("on_error", "skip").run();
  CHECK(places(out) == Places{0, 1, 2, 4, 5});
  CHECK(consumer.calls == 6);
}

TEST_CASE("debugging pins an index outside its view to the module, the kernel and the event") {
  // On a GPU this ends the process's use of the device, so a test of the command covers that.
  FOR_EACH_OF((std::vector{Backend::cpu, Backend::emulated}));
  EmulatedOptions const healed_afterwards({});
  Bench bench({{{0}}, {{1, 0}}, {{0, 3, 1}}, {{9}}}, backend, 8);
  bench.add<Lambda>("fine", {{"input", "source"}}, refuse_negative);
  bench.add<Lambda>("follow", {{"input", "fine"}}, follow);
  bench.collect("follow");
  CHECK_THROWS_WITH(
      bench.set("debug", true).set("on_error", "skip").run(),
      mentions("module 'follow', event 2: kernel 'look_up': ") && mentions("index 3 is outside a view that holds 3"));
}

TEST_CASE("a native call that throws ends the job on every back end") {
  FOR_EACH_BACKEND;
  EmulatedOptions const healed_afterwards({});
  Bench bench(counting(3), backend, 8);
  bench.add<Lambda>("call", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    self.pass_on(ctx);
    ctx.native(test::everywhere([] { throw Error("as asked"); }));
  });
  bench.collect("call");
  CHECK_THROWS_WITH(bench.set("on_error", "skip").run(), mentions("as asked") && mentions("'call'"));
}

TEST_CASE("a device fault under an earlier event goes before a later event's own failure") {
  EmulatedOptions const faults({.launches_before_fault = 0});
  Bench bench({3, {{0}}}, Backend::emulated, 8);
  bench.add<Lambda>("last", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    if (ctx.event().number == 2) throw Error("as asked");
    follow(ctx, self);
  });
  bench.collect("last");
  CHECK_THROWS_WITH(bench.run(), mentions("has faulted"));
}

TEST_CASE("debugging merges nothing, and checks views on the host too") {
  FOR_EACH_BACKEND;
  struct PastTheEnd : Consumer {
    HostInput<Numbers> input{this, "input", "Numbers"};
    void consume(ScopedContext& ctx) const override { static_cast<void>(ctx.get(input).value[ctx.event().place == 5]); }
  };
  Bench bench({6, {{0}}}, backend, 8);
  bench.add<Lambda>("follow", {{"input", "source"}}, follow);
  bench.add<PastTheEnd>("read", {{"input", "follow"}});
  auto const report = bench.set("debug", true).set("on_error", "skip").run();
  CHECK(module_named(report, "follow").counts.launches_issued == 6);
  CHECK(bench.skipped == std::vector<std::string>{"module 'read', event 5: index 1 is outside a view that holds 1"});
}

TEST_CASE("emulated checks views without being asked, and says how to find the event") {
  EmulatedOptions const healed_afterwards({});
  Bench bench({{{0}}, {{-1}}}, Backend::emulated);
  bench.add<Lambda>("bad", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    ctx.launch<explode>(1, ctx.get(self.input).value, ctx.make(self.output, 1).value);
  });
  bench.collect("bad");
  CHECK_THROWS_WITH(bench.run(),
                    mentions("index -1 is outside a view that holds 1, in kernel 'explode'") && mentions("--debug"));
}

TEST_CASE("when memory runs out, batches are restarted and split, and each event counts once") {
  EmulatedOptions const options({.seed = GENERATE(1U, 2U), .device_bytes = 1 << 20});
  std::vector<InputEvent> input(120, {Rows(60, 1)});
  input[50].rows.resize(700, 2);
  Bench bench(input, Backend::emulated, GENERATE(3, 40), GENERATE(1, 4));
  auto const& counter = bench.add<CountEvents>("counter", {});
  auto const& consumer = bench.add<CountCalls>("calls", {{"input", "source"}});
  bench.add<Lambda>("hog", {{"input", "source"}}, hog);
  auto const& out = bench.collect("hog");
  auto const report = bench.run();
  REQUIRE(out.size() == input.size());
  for (auto const& [place, rows] : out) CHECK(rows == input[place].rows);
  CHECK(report.restarts_for_memory > 0);
  CHECK(counter.events.of_job() == 120);
  CHECK(consumer.calls == 120);
  CHECK(module_named(report, "hog").events == 120);
}

TEST_CASE("only an event that does not fit by itself fails", "[failing-cuda-call]") {
  FOR_EACH_BACKEND;
  Bench bench(counting(20), backend, 8, 4);
  bench.add<Lambda>("huge", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    struct Page {
      std::byte bytes[1 << 20];
    };
    if (ctx.event().number == 11) ctx.scratch<Page>(max_index);
    self.pass_on(ctx);
  });
  auto const& out = bench.collect("huge");
  SECTION("stop") {
    CHECK_THROWS_WITH(bench.run(), mentions("module 'huge', event 11: out of") && mentions("bytes were asked for"));
  }
  SECTION("skip") {
    CHECK(bench.set("on_error", "skip").run().events_skipped == 1);
    CHECK(out.size() == 19);
    CHECK(out.count(11) == 0);
  }
}

TEST_CASE("a native call that runs out of memory has its batch split") {
  FOR_EACH_BACKEND;
  if (backend == Backend::emulated) return;  // There it runs on the device's thread, like a kernel.
  std::atomic<int> refusals{2};
  auto const call = [&] {
    if (--refusals >= 0) throw std::bad_alloc();
  };
  Bench bench(counting(4), backend, 4);
  bench.add<Lambda>("call", {{"input", "source"}}, [&](ScopedContext& ctx, Lambda const& self) {
    self.pass_on(ctx);
    ctx.native(test::everywhere(call));
  });
  auto const& out = bench.collect("call");
  CHECK(bench.run().restarts_for_memory == 1);
  CHECK(out.size() == 4);
}

TEST_CASE("whether an event fits under a limit does not depend on the chunks that earlier ones left") {
  FOR_EACH_BACKEND;
  Bench bench({{{640}}, {{20, 768}}}, backend, 1, 1);
  struct TakeScratch : Consumer {
    HostInput<Numbers> input{this, "input", "Sizes"};
    void consume(ScopedContext& ctx) const override {
      for (int const size : ctx.get(input).value) ctx.scratch<char>(size << 16);
    }
  };
  bench.add<TakeScratch>("take", {{"input", "source"}});
  bench.set("memory", GENERATE("pool", "arena", "binning")).set("memory_limit", 1024 << 16).set("lanes", 1);
  CHECK(bench.run().events == 2);
}
