#include <atomic>
#include <numeric>

#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  SLUICE_TABLE(Offsets, (int, offset), (int, sign, 1));

  /// Counts the ranges that are held.
  struct Token {
    static inline std::atomic<int> alive{0};
    Token() { ++alive; }
    Token(Token const&) = delete;
    ~Token() { --alive; }
  };

  SLUICE_TABLE(OffsetsOnly, (int, offset));

  /// Row `i` holds `1000 * range + i`, where the range is the run or, with `events`, a stretch of that many events.
  struct MakeOffsets : ConditionProducer {
    HostOutput<OffsetsOnly> offsets{this, "offsets"};
    HostOutput<Token> token{this, "token"};
    Parameter<Index> rows{this, "rows", 1, "Rows"};
    Parameter<std::int64_t> events{this, "events", 0, "Events in a range"};
    Parameter<std::int64_t> bad_run{this, "bad_run", -1, "Where to fail"};
    std::vector<std::uint64_t> made;
    int most_alive = 0;

    Validity produce(ConditionContext& ctx) override {
      auto const& id = ctx.event();
      if (static_cast<std::int64_t>(id.run) == *bad_run) throw Error("the database is down");
      auto const range = made.emplace_back(*events > 0 ? id.number / *events : id.run);
      auto const out = ctx.make(offsets, *rows);
      std::iota(out.offset.begin(), out.offset.end(), 1000 * static_cast<int>(range));
      ctx.make(token);
      most_alive = std::max(most_alive, Token::alive.load());
      return *events > 0 ? Validity::events(id.run, range * *events, (range + 1) * *events - 1)
                         : Validity::runs(range, range);
    }
  };

  SLUICE_KERNEL void add_offsets(Index i, Numbers::ConstView in, Offsets::ConstView offsets, Numbers::View out) {
    out.value[i] = in.value[i];
    for (Index row = 0; row < offsets.size(); ++row) out.value[i] += offsets.sign[row] * offsets.offset[row];
  }

  struct AddOffsets : Step {
    Input<Offsets> offsets{this, "offsets", "Conditions"};

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      ctx.launch<add_offsets>(in.size(), in, ctx.get(offsets), ctx.make(output, in.size()));
    }
  };

  struct SumOfBoth : ConditionProducer {
    List<HostInput<Offsets>> parts{this, "parts", "Other conditions"};
    HostOutput<OffsetsOnly> sum{this, "sum"};

    Validity produce(ConditionContext& ctx) override {
      int total = 0;
      for (auto const& part : parts) total += ctx.get(part).sign[0] * ctx.get(part).offset[0];
      ctx.make(sum, 1).offset[0] = total;
      return Validity::forever();
    }
  };

  struct WrongRange : ConditionProducer {
    HostOutput<OffsetsOnly> offsets{this, "offsets"};

    Validity produce(ConditionContext& ctx) override {
      ctx.make(offsets, 0);
      return Validity::runs(7, 8);
    }
  };

  std::map<std::string, std::string> const from_source{{"input", "source"}, {"offsets", "made.offsets"}};
}  // namespace

TEST_CASE("conditions are made once for each range, also where a batch spans several") {
  FOR_EACH_BACKEND;
  Bench bench(counting(50, 7), backend, GENERATE(1, 5, 64), GENERATE(1, 4));
  auto const& maker = bench.add<MakeOffsets>("made", {});
  bench.add<AddOffsets>("added", from_source);
  auto const& out = bench.collect("added");
  auto const report = bench.run();
  for (int i = 0; i < 50; ++i) CHECK(out.at(i) == Rows{i + 1000 * (1 + i / 7)});
  CHECK(maker.made == std::vector<std::uint64_t>{1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(report.condition_uploads == (backend == Backend::cpu ? 0 : 8));
  CHECK(Token::alive == 0);
}

TEST_CASE("four lanes on two devices upload one table once to each, and all read the whole of it") {
  FOR_EACH_OF(asynchronous_backends());
  EmulatedOptions const options({.seed = GENERATE(1U, 2U, 3U, 4U)});
  Bench bench(counting(16), backend, 2, 4);
  bench.set("lanes", 4).set("devices", std::vector{0, test::is_gpu(backend) ? 0 : 1});
  bench.add<MakeOffsets>("made", {{"rows", "20000"}});
  bench.add<AddOffsets>("added", from_source);
  bench.add<AddOffsets>("again", {{"input", "added"}, {"offsets", "made.offsets"}});
  auto const& out = bench.collect("again");
  auto const report = bench.run();
  for (int i = 0; i < 16; ++i) CHECK(out.at(i) == Rows{i + 19999 * 20000});
  CHECK(report.condition_uploads == 2);
  CHECK(std::ranges::min(report.events_by_device) > 0);
}

TEST_CASE("conditions are freed after their last reader") {
  FOR_EACH_BACKEND;
  auto const peak_bytes = [&](int runs) {
    Bench bench(counting(2 * runs, 2), backend, 2, 1);
    bench.set("lanes", 1);
    auto const& maker = bench.add<MakeOffsets>("made", {{"rows", "2000"}});
    bench.add<AddOffsets>("added", from_source);
    bench.collect("added");
    auto const report = bench.run();
    CHECK(maker.most_alive == 1);
    return report.peak_device_bytes;
  };
  CHECK(peak_bytes(40) == peak_bytes(4));
}

TEST_CASE("conditions made from others hold only where all of those do") {
  FOR_EACH_BACKEND;
  Bench bench(counting(30, 10), backend, GENERATE(1, 30));
  bench.add<SumOfBoth>("sum", {{"parts", "runs.offsets,stretches.offsets"}});
  bench.add<MakeOffsets>("runs", {});
  bench.add<MakeOffsets>("stretches", {{"events", "4"}});
  bench.add<AddOffsets>("added", {{"input", "source"}, {"offsets", "sum"}});
  auto const& out = bench.collect("added");
  CHECK(module_named(bench.run(), "sum").events == 9);
  for (int i = 0; i < 30; ++i) CHECK(out.at(i) == Rows{i + 1000 * (1 + i / 10 + i / 4)});
}

TEST_CASE("conditions that cannot be made fail the events that need them") {
  FOR_EACH_BACKEND;
  Bench bench(counting(9, 3), backend);
  bench.add<MakeOffsets>("made", {{"bad_run", "2"}});
  bench.add<AddOffsets>("added", from_source);
  auto const& out = bench.collect("added");
  SECTION("stop") { CHECK_THROWS_WITH(bench.run(), "module 'made', run 2, event 3: the database is down"); }
  SECTION("skip") {
    CHECK(bench.set("on_error", "skip").run().events_skipped == 3);
    CHECK(places(out) == std::vector<std::uint64_t>{0, 1, 2, 6, 7, 8});
  }
}

TEST_CASE("conditions must hold for their event, and read only conditions") {
  Bench bench(counting(2, 1), Backend::cpu);
  bench.add<AddOffsets>("added", {{"input", "source"}, {"offsets", "made"}});
  bench.collect("added");
  SECTION("range") {
    bench.add<WrongRange>("made", {});
    CHECK_THROWS_WITH(bench.run(), mentions("hold from run 7") && mentions("leaves this event out"));
  }
  SECTION("inputs") {
    bench.add<SumOfBoth>("made", {{"parts", "source"}});
    CHECK_THROWS_WITH(bench.run(), mentions("conditions can only read other conditions"));
  }
}
