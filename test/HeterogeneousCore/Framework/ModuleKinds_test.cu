#include <atomic>
#include <set>
#include <thread>

#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  /// Fails if two threads are inside at once.
  struct Exclusive {
    explicit Exclusive(std::atomic<int>& inside) : count(inside) {
      if (++count != 1) throw Error("two threads are inside");
      std::this_thread::yield();
    }
    ~Exclusive() { --count; }
    std::atomic<int>& count;
  };

  /// Gives each event the sum of all first rows of its run so far.
  struct RunningSum : SerialProducer {
    Input<Numbers> input{this, "input", "Numbers"};
    Output<Numbers> output{this, "numbers"};
    std::atomic<int> inside{0};
    int sum = -1;
    int native_calls = 0;
    Rows sums_of_runs;

    void begin_run(EventId const&) override { sum = 0; }
    void end_run(EventId const&) override { sums_of_runs.push_back(sum); }

    void produce(ScopedContext& ctx) override {
      auto const rows = co_await ctx.read(ctx.get(input).value);
      Exclusive const exclusive(inside);
      ctx.fill(ctx.make(output, 1).value, sum += rows[0]);
      auto const call = [this] {
        Exclusive const also(inside);
        ++native_calls;
      };
      if (ctx.device().backend() != Backend::cpu) ctx.native(test::everywhere(call));
    }
  };

  struct Log : SerialConsumer {
    HostInput<Numbers> input{this, "input", "Numbers"};
    Rows seen;

    void consume(ScopedContext& ctx) override { seen.push_back(ctx.get(input).value[0]); }
  };

  struct Library {
    static inline std::atomic<int> alive{0};
    static inline std::atomic<int> calls_counted{0};

    explicit Library(Device where) : device(where) { ++alive; }
    Library(Library const&) = delete;
    ~Library() {
      --alive;
      if (current_device(device.backend()) == device) calls_counted += calls;
    }

    Device device;
    int calls = 0;
  };

  struct CallLibrary : Consumer {
    LaneLocal<Library> library;
    mutable std::atomic<int> most_alive{0};

    void consume(ScopedContext& ctx) const override {
      auto& own = ctx.get(library);
      if (own.device != ctx.device()) throw Error("it is of another device");
      most_alive = Library::alive.load();
      ctx.native(test::everywhere([&own] { ++own.calls; }));
    }
  };

  SLUICE_KERNEL void draw(Index i, Random random, View<int> out) {
    out[i] = static_cast<int>(random.stream(i).bits32());
  }

  RowsByEvent draws(Backend backend, int batch, int seed, std::string const& module, std::uint64_t run) {
    Bench bench(std::vector<InputEvent>(5, {{}, run}), backend, batch);
    bench.add<Lambda>(module, {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
      ctx.launch<draw>(2, ctx.random(), ctx.make(self.output, 2).value);
    });
    auto const& out = bench.collect(module);
    bench.set("seed", seed).run();
    return out;
  }
}  // namespace

TEST_CASE("a serial module sees events and runs one at a time, in order") {
  FOR_EACH_BACKEND;
  Bench bench(counting(60, 20), backend, GENERATE(1, 7, 64), 4);
  auto const& sums = bench.add<RunningSum>("sums", {{"input", "source"}});
  auto const& log = bench.add<Log>("log", {{"input", "sums"}});
  bench.run();
  Rows expected;
  for (int i = 0; i < 60; ++i) expected.push_back(i + (i % 20 == 0 ? 0 : expected.back()));
  CHECK(log.seen == expected);
  CHECK(sums.sums_of_runs == Rows{190, 590, 990});
  CHECK(sums.native_calls == (backend == Backend::cpu ? 0 : 60));
}

TEST_CASE("a restart never has a serial module count an event twice") {
  FOR_EACH_BACKEND;
  struct CountThenFail : Consumer {
    HostInput<Numbers> input{this, "input", "Numbers"};
    HostAccumulator<Counter> events{this, "events"};
    void consume(ScopedContext& ctx) const override {
      ctx.get(events).add();
      if (ctx.event().place == 2) throw Error("as asked");
    }
  };
  Bench bench(counting(6, 20), backend, 8);
  bench.add<RunningSum>("sums", {{"input", "source"}});
  bench.add<CountThenFail>("count", {{"input", "sums"}});
  CHECK_THROWS_WITH(bench.set("on_error", "skip").run(),
                    mentions("module 'sums' is serial, and would see the events from place 0 again") &&
                        mentions("event 2: as asked"));
}

TEST_CASE("a failure before a serial module does not leave later batches waiting for it") {
  FOR_EACH_BACKEND;
  Bench bench(counting(100), backend, 2, 4);
  bench.add<Lambda>("early", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) {
    if (ctx.event().number == 10) throw Error("as asked");
    self.pass_on(ctx);
  });
  bench.add<Log>("log", {{"input", "early"}});
  CHECK_THROWS_WITH(bench.run(), "module 'early', event 10: as asked");
}

TEST_CASE("each lane has its own object, made and destroyed with its device selected") {
  FOR_EACH_BACKEND;
  Library::calls_counted = 0;
  Bench bench(counting(200), backend, 2, 4);
  bench.set("lanes", 3);
  if (backend == Backend::emulated) bench.set("devices", std::vector{2, 5});
  auto const& tested = bench.add<CallLibrary>("call", {});
  bench.run();
  CHECK(tested.most_alive <= 3);
  CHECK(Library::alive == 0);
  CHECK(Library::calls_counted == 200);
}

TEST_CASE("random numbers depend on the seed, the event and the module, and on nothing else") {
  FOR_EACH_BACKEND;
  auto const usual = draws(Backend::cpu, 1, 0, "a", 1);
  CHECK(draws(backend, 4, 0, "a", 1) == usual);
  std::set<int> distinct;
  for (auto const& events :
       {usual, draws(backend, 4, 1, "a", 1), draws(backend, 4, 0, "b", 1), draws(backend, 4, 0, "a", 2)}) {
    for (auto const& event : events) distinct.insert(event.second.begin(), event.second.end());
  }
  CHECK(distinct.size() == 40);
}
