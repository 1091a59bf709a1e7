#include <numeric>
#include <set>

#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  struct alignas(32) Range {
    int low;
    int high;
    int rest[6] = {};  // Padding would be copied unwritten, which initcheck reports.
  };

  struct Odd {
    std::int8_t bytes[3];
  };

  struct Bag {
    std::set<int> items;
  };

  struct BagOnDevice {
    DeviceSpan<int> items;
  };

  BagOnDevice to_device(ToDevice& transfer, Bag const& from) {
    return {transfer.copy(std::vector(from.items.begin(), from.items.end()))};
  }

  void to_host(ToHost& transfer, BagOnDevice const& from, Bag& to) {
    transfer.read(from.items, [&to](View<int const> items) { to.items.insert(items.begin(), items.end()); });
  }

  struct Pack : Producer {
    HostInput<Numbers> input{this, "input", "Numbers"};
    HostOutput<Range> range{this, "range"};
    HostOutput<Odd[]> odds{this, "odds"};
    HostOutput<Bag> bag{this, "bag"};
    HostOutput<std::string> text{this, "text"};

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      ctx.make(range, -in.size(), in.size());
      auto const out = ctx.make(odds, in.size());
      for (Index i = 0; i < in.size(); ++i) out[i] = {{1, 2, static_cast<std::int8_t>(in.value[i])}};
      ctx.make(bag)->items.insert(in.value.begin(), in.value.end());
      ctx.make(text, in.size(), 'x');
    }
  };

  SLUICE_KERNEL void mirror(Index, Range const* range, View<Odd const> odds, View<int const> items, Range* new_range,
                            View<Odd> new_odds, View<int> new_items) {
    *new_range = {range->high, range->low};
    for (Index i = 0; i < odds.size(); ++i) new_odds[odds.size() - 1 - i] = odds[i];
    for (Index i = 0; i < items.size(); ++i) new_items[i] = -items[i];
  }

  struct Mirror : Producer {
    Input<Range> range{this, "range", "A struct"};
    Input<Odd[]> odds{this, "odds", "An array"};
    Input<Bag> bag{this, "bag", "An object"};
    Output<Range> new_range{this, "range"};
    Output<Odd[]> new_odds{this, "odds"};
    Output<Bag> new_bag{this, "bag"};

    void produce(ScopedContext& ctx) const override {
      auto const& items = ctx.get(bag).items;
      auto* const mirrored = ctx.make(new_bag, ctx.allocate<int>(new_bag, items.capacity()));
      ctx.launch<mirror>(1, ctx.get(range), ctx.get(odds), items, ctx.make(new_range),
                         ctx.make(new_odds, ctx.get(odds).size()), mirrored->items);
    }
  };

  struct Unpack : Producer {
    HostInput<Range> range{this, "range", "A struct"};
    HostInput<Odd[]> odds{this, "odds", "An array"};
    Optional<HostInput<Bag>> bag{this, "bag", "An object"};
    HostInput<std::string> text{this, "text", "An object that never crosses"};
    HostOutput<Numbers> output{this, "numbers"};

    void produce(ScopedContext& ctx) const override {
      Rows rows{ctx.get(range).low, static_cast<int>(ctx.get(text).size())};
      for (auto const& odd : ctx.get(odds)) rows.push_back(odd.bytes[2]);
      if (auto const* const items = ctx.get(bag)) rows.insert(rows.end(), items->items.begin(), items->items.end());
      std::ranges::copy(rows, ctx.make(output, static_cast<Index>(rows.size())).value.begin());
    }
  };

  struct BagOfRun : ConditionProducer {
    HostOutput<Bag> bag{this, "bag"};

    Validity produce(ConditionContext& ctx) override {
      ctx.make(bag)->items = {static_cast<int>(ctx.event().run), 100};
      return Validity::runs(ctx.event().run, ctx.event().run);
    }
  };

  SLUICE_TABLE(Groups, (int, members), (Links, rows), (Scalar<double>, mean), (Scalar<Index>, largest));
  SLUICE_TABLE(GroupLinks, (Links, rows), (Scalar<int>, version, 3));

  SLUICE_KERNEL void count_groups(Index, Numbers::ConstView in, Index* count) {
    *count = 0;
    for (int const value : in.value) *count = max(*count, value + 1);
  }

  SLUICE_KERNEL void describe_groups(Index, Numbers::ConstView in, Groups::View out) {
    *out.mean = static_cast<double>(in.size()) / max(1, out.size());
    *out.largest = 0;
    for (Index group = 0; group < out.size(); ++group) {
      out.members[group] = out.rows[group].size();
      *out.largest = max(*out.largest, out.members[group]);
    }
  }

  /// Groups the rows by their values.
  struct Group : Producer {
    Input<Numbers> input{this, "input", "Numbers"};
    Output<Groups> groups{this, "groups"};
    Accumulator<Counter> unused{this, "unused"};

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      if (ctx.event().run == 13) return ctx.reject();
      auto const count = ctx.scalar<Index>();
      ctx.launch<count_groups>(1, in, count);
      auto const out = ctx.make(groups, size_on_device(count, 8), in.capacity());
      associate(ctx, in.value, out.rows.offsets, out.rows.targets);
      ctx.launch<describe_groups>(1, in, out);
    }
  };

  /// The version, and then each group's rows with a -1 behind them.
  struct ListGroups : Producer {
    HostInput<GroupLinks> input{this, "input", "Groups"};
    HostOutput<Numbers> output{this, "numbers"};

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      Rows rows{*in.version};
      for (Index group = 0; group < in.size(); ++group) {
        rows.insert(rows.end(), in.rows[group].begin(), in.rows[group].end());
        rows.push_back(-1);
      }
      std::ranges::copy(rows, ctx.make(output, static_cast<Index>(rows.size())).value.begin());
    }
  };

  std::map<std::string, std::string> ports_of(std::string const& module) {
    return {{"range", module + ".range"}, {"odds", module + ".odds"}, {"bag", module + ".bag"}};
  }

  auto with(std::map<std::string, std::string> keys, std::string const& key, std::string const& value) {
    keys[key] = value;
    return keys;
  }
}  // namespace

TEST_CASE("structs, arrays and objects cross to the device and back") {
  FOR_EACH_BACKEND;
  Bench bench({{{5, 3, 5}}, {{}}, {{7}}}, backend, GENERATE(1, 4));
  bench.add<Pack>("pack", {{"input", "source"}});
  bench.add<Mirror>("mirror", ports_of("pack"));
  bench.add<Unpack>("unpack", with(ports_of("mirror"), "text", "pack.text"));
  auto const& out = bench.collect("unpack");
  bench.run();
  CHECK(out == RowsByEvent{{0, {3, 3, 5, 3, 5, -5, -3}}, {1, {0, 0}}, {2, {1, 1, 7, -7}}});
}

TEST_CASE("an object as a condition crosses once for each range") {
  FOR_EACH_BACKEND;
  Bench bench(counting(6, 3), backend);
  bench.add<Pack>("pack", {{"input", "source"}});
  bench.add<BagOfRun>("of_run", {});
  bench.add<Mirror>("mirror", with(ports_of("pack"), "bag", "of_run"));
  bench.add<Unpack>("unpack", with(ports_of("mirror"), "text", "pack.text"));
  auto const& out = bench.collect("unpack");
  CHECK(bench.run().condition_uploads == 2);
  for (int i = 0; i < 6; ++i) CHECK(out.at(i) == Rows{1, 1, i, -100, -1 - i / 3});
}

TEST_CASE("a product of another type is refused, naming both") {
  Bench bench(counting(1), Backend::cpu);
  bench.add<Pack>("pack", {{"input", "source"}});
  SECTION("objects") {
    bench.add<Mirror>("mirror", with(ports_of("pack"), "range", "pack.odds"));
    CHECK_THROWS_WITH(bench.run(), mentions("Range under 'range', but 'pack.odds' is ") && mentions("Odd[]"));
  }
  SECTION("a table") {
    bench.collect("pack.bag");
    CHECK_THROWS_WITH(bench.run(), mentions("needs a table under 'input'"));
  }
  SECTION("links from a table without") {
    bench.add<ListGroups>("list", {{"input", "source"}});
    CHECK_THROWS_WITH(bench.run(), mentions("needs a column 'rows' as links"));
  }
}

TEST_CASE("a table's links and scalars reach the host, also under a size that is on the device") {
  FOR_EACH_BACKEND;
  Bench bench({{{2, 0, 2, -1, 2}}, {{}}, {{0}}}, backend, GENERATE(1, 4));
  bench.add<Group>("group", {{"input", "source"}});
  bench.add<ListGroups>("list", {{"input", "group"}});
  auto const& out = bench.collect("list");
  bench.run();
  CHECK(out == RowsByEvent{{0, {3, 1, -1, -1, 0, 2, 4, -1}}, {1, {3}}, {2, {3, 0, -1}}});
}

TEST_CASE("the harness runs one module on given tables") {
  FOR_EACH_BACKEND;
  Harness harness(std::make_shared<Group>());
  std::ranges::copy(Rows{1, 0, 1}, harness.make<Numbers>("input", 3).value.begin());
  SECTION("kept") {
    REQUIRE(harness.run(backend));
    auto const groups = harness.get<Groups>("groups");
    CHECK(Rows(groups.members.begin(), groups.members.end()) == Rows{1, 2});
    CHECK(groups.rows[1][1] == 2);
    CHECK(*groups.mean == 1.5);
    CHECK(*groups.largest == 2);
    CHECK_THROWS_WITH(harness.get<Groups>("gruops"), mentions("did you mean 'groups'?"));
    CHECK_THROWS_WITH(harness.get<Numbers>("groups"), mentions("has no column 'value'"));
    CHECK_THROWS_WITH(harness.run(backend), mentions("given to a job before"));
  }
  SECTION("rejected") {
    CHECK_FALSE(harness.run(backend, 13));
    CHECK_THROWS_WITH(harness.get<Groups>("groups"), mentions("has rejected the event"));
  }
}

TEST_CASE("the harness takes products of any type, and registered modules with parameters") {
  FOR_EACH_BACKEND;
  Harness harness(std::make_shared<Mirror>());
  harness.make<Range>("range", 1, 2);
  harness.make<Odd[]>("odds", 0);
  harness.make<Bag>("bag")->items = {4, 6};
  harness.run(backend);
  CHECK(harness.get<Range>("range").low == 2);
  CHECK(harness.get<Bag>("bag").items == std::set{-6, -4});

  Harness add("Add");
  add.make<Numbers>("input", 1).value[0] = 40;
  for (int const amount : {2, 3}) {
    add.set("amount", amount).run(backend);
    CHECK(add.get<Numbers>("numbers").value[0] == 40 + amount);
  }
  CHECK_THROWS_WITH(add.set("amount", 0).run(backend), mentions("it must not be 0"));
}

TEST_CASE("a program's job refuses a name that is taken or unknown") {
  Job job;
  job.add("source", "ShowerGenerator");
  job.add("clue", "Clue").set("hits", "source").set("dc", 5).set("rhoc", 4.5);
  CHECK_THROWS_WITH(job.add("clue", "Clue"), mentions("already has a module 'clue'"));
  CHECK_THROWS_WITH(job.keys("clu"), mentions("did you mean 'clue'?"));
  job.add("check", "ClusterCheck").set("input", "clue").set("clusters", -1);
  auto const result =
      job.set("backend", "emulated").set("devices", {0, 1}).set("events", 3).set("on_error", "skip").run();
  CHECK(result.events_skipped == 3);
  CHECK_THAT(result.failures.at(2), mentions("module 'check', event 2: it has"));
}
