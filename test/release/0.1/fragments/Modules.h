// The kinds of module, ports, hooks and accumulators that the manual describes in its tables.

#pragma once

#include "Blocks.h"
#include "DataFormats/Array/interface/Array.h"
#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/RecordSource.h"
#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace user {
  // sources.md. Each source gives events 0 to 3, and event n has the values n and 10.

  inline void make_values(SourceContext& ctx, HostOutput<Values> const& values, std::uint64_t number) {
    ctx.set_number(number);
    ctx.set_run(1 + number / 2);
    auto const out = ctx.make(values, 2);
    out.value[0] = static_cast<float>(number);
    out.value[1] = 10;
  }

  struct Generated : Generator {
    HostOutput<Values> values{this, "values"};

    void generate(SourceContext& ctx) const override { make_values(ctx, values, ctx.event().number); }
    std::size_t event_bytes() const override { return 8; }
  };

  struct Recorded : RecordSource {
    HostOutput<Values> values{this, "values"};

    std::optional<std::size_t> cut_header(std::span<std::byte const>) override { return 4; }
    std::optional<std::size_t> cut(std::span<std::byte const>) override { return 1; }
    void unpack(std::span<std::byte const> record, SourceContext& ctx) const override {
      make_values(ctx, values, static_cast<char>(record[0]) - '0');
    }
  };

  struct Claimed : Source {
    HostOutput<Values> values{this, "values"};
    std::uint64_t next = 0;
    std::uint64_t end = 4;

    struct Stretch : Claim {
      Stretch(Claimed const& owner, Index events) : Claim(events), source(owner), first(owner.next) {}
      void fill(Index event, SourceContext& ctx) const override { make_values(ctx, source.values, first + event); }

      Claimed const& source;
      std::uint64_t first;
    };

    bool keep_to(Shard shard) override {
      next = shard.begin(4);
      end = shard.end(4);
      return true;
    }

    std::unique_ptr<Claim> claim(ClaimLimits limits) override {
      EXPECT(limits.events > 0 && limits.bytes > 0);
      if (next == end) return nullptr;
      if (interrupted() && limits.may_block) return std::make_unique<Stretch>(*this, 0);
      auto stretch = std::make_unique<Stretch>(*this, 1);
      ++next;
      return stretch;
    }

    std::optional<double> progress() const override { return next / 4.0; }
  };

  // conditions.md

  struct Gain : ConditionProducer {
    HostOutput<float> gain{this, "gain"};

    Validity produce(ConditionContext& ctx) override {
      ctx.make(gain, static_cast<float>(ctx.event().run));
      return ctx.event().run == 1 ? Validity::events(1, 0, 1) : Validity::runs(2, 9);
    }
  };

  // products.md and arrays.md

  struct Bag {
    std::vector<float> items;
  };

  struct BagOnDevice {
    DeviceSpan<float> items;
  };

  inline BagOnDevice to_device(ToDevice& transfer, Bag const& from) { return {transfer.copy(from.items)}; }
  inline void to_host(ToHost& transfer, BagOnDevice const& from, Bag& to) { transfer.copy(to.items, from.items); }

  SLUICE_KERNEL void amplify(Index i, View<float const> in, float const* gain, float* bag, ArrayView<float> array) {
    bag[i] = array(0, i) = *gain * in[i];
  }

  struct Amplify : Producer {
    List<Input<Values>> inputs{this, "inputs", "Tables, of which the first is used"};
    Input<float> gain{this, "gain", "A condition"};
    Output<Values> reversed{this, "reversed"};
    Output<Bag> bag{this, "bag"};
    Output<Array<float>> array{this, "array"};
    LaneLocal<Ints> order;

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(inputs[0]);
      auto const indices = ctx.scratch<Index>(2);
      ctx.upload(indices, ctx.get(order) = {1, 0});
      gather_rows(ctx, indices, in, ctx.make(reversed, 2));
      auto const items = ctx.allocate<float>(bag, 2);
      ctx.make(bag, items);
      ctx.launch<amplify>(in.size(), in.value, ctx.get(gain), items, make_array(ctx, array, {1, 2}));
    }
  };

  // modules.md and filters.md

  struct DropSecond : SerialProducer {
    HostOutput<int> seen{this, "seen"};
    Parameter<int> limit{this, "limit", std::nullopt, "Never set"};
    int events = 0;

    bool may_repeat_events() const override { return false; }
    void produce(ScopedContext& ctx) override {
      EXPECT(!limit.is_set() && ctx.event().place == static_cast<std::uint64_t>(events));
      if (++events == 2) return ctx.reject();
      ctx.make(seen, events);
    }
  };

  struct Diary : SerialConsumer {
    Optional<HostInput<int>> seen{this, "seen", "Missing from a rejected event"};
    HostInput<Bag> bag{this, "bag", "The amplified values"};
    std::string text;

    void open(JobInfo const& job) override { text += job.events == 4 ? "open" : "no limit"; }
    void begin_run(EventId const& first) override { text += fmt::format(" ({}", first.run); }
    void consume(ScopedContext& ctx) override {
      text += fmt::format(" {}{}", ctx.get(seen) ? '+' : '-', ctx.get(bag).items.at(1));
    }
    void end_run(EventId const& last) override { text += fmt::format(" {})", last.number); }
    void close() override { text += " close"; }
  };

  struct Firsts : Writer {
    JoinedInput input{this};
    std::string text;

    void format(ScopedContext const& ctx, std::string& bytes) const override {
      Table const table = ctx.get(input);
      bytes += std::to_string(static_cast<int>(table.column<float>("value")[table.size() - 1]));
    }
    void commit(std::string_view bytes) override { text += bytes; }
    std::optional<std::string> close_partial() override { return std::nullopt; }
  };

  // accumulators.md

  struct Pairs {
    struct View {
      std::int64_t* words;
    };
    using Result = std::int64_t;

    std::size_t words() const { return 1; }
    View view(std::int64_t* words) const { return {words}; }
    Result result(TallyWords words) const { return static_cast<Result>(words[0]) / 2; }
    TallyTable table(TallyWords words) const { return Counter().table(words); }
  };

  struct Sums : Consumer {
    HostInput<Values> input{this, "input", "Any values"};
    HostAccumulator<Total> total{this, "total"};
    HostAccumulator<WeightedHistogram> weighted{this, "weighted"};
    HostAccumulator<Pairs> pairs{this, "pairs"};

    void prepare() override { weighted.configure({1, 0, 5}); }
    void consume(ScopedContext& ctx) const override {
      for (float const value : ctx.get(input).value) {
        ctx.get(total).add(value);
        ctx.get(weighted).fill(value, 3);
        atomic_add(*ctx.get(pairs).words, 1);
      }
    }
  };

  struct ReadTotal : Consumer {
    AccumulatorInput input{this, "input", "A total"};
    std::vector<double> sums;

    void consume(ScopedContext&) const override {}
    void end_run(EventId const&) override { sums.push_back(input.of_run().column<double>("sum")[0]); }
    void close() override { sums.push_back(input.of_job().column<double>("sum")[0]); }
  };

  inline void run_from(Job& job, Device device) {
    auto const diary = std::make_shared<Diary>();
    auto const firsts = std::make_shared<Firsts>();
    auto const sums = std::make_shared<Sums>();
    auto const reader = std::make_shared<ReadTotal>();
    job.set("backend", std::string(name_of(device.backend())));
    job.set("events", 4);
    job.add("gain", std::make_shared<Gain>());
    job.add("amplify", std::make_shared<Amplify>()).set("inputs", "source").set("gain", "gain");
    job.add("drop", std::make_shared<DropSecond>());
    job.add("diary", diary).set("seen", "drop").set("bag", "amplify.bag");
    job.add("firsts", firsts).set("inputs", "amplify.reversed").set("only_if", "drop");
    job.add("sums", sums).set("input", "source");
    job.add("reader", reader).set("input", "sums.total");
    auto const result = job.run();
    EXPECT(result.events == 4 && result.events_skipped == 0);
    EXPECT(diary->text == "open (1 +10 -10 1) (2 +20 +20 3) close");
    EXPECT(firsts->text == "023");
    EXPECT(reader->sums == std::vector<double>{21, 25, 46});
    EXPECT(sums->total.of_job() == 46 && sums->pairs.of_job() == 4);
    auto const bin = sums->weighted.of_job().bins[0];
    EXPECT(bin.count == 4 && bin.weight == 12 && bin.weight_squared == 36);
  }

  inline void modules(Device device) {
    Job generated;
    generated.add("source", std::make_shared<Generated>());
    run_from(generated, device);

    Job claimed;
    claimed.add("source", std::make_shared<Claimed>());
    run_from(claimed, device);

    std::ofstream("digits.raw") << "HEAD0123";
    Job recorded;
    recorded.add("source", std::make_shared<Recorded>()).set("files", "digits.raw").set("max_record_bytes", 16);
    run_from(recorded, device);

    // embedding.md
    std::ofstream("job.toml") << "source.type = 'ChainSource'\n"
                                 "modules.step = {type = 'ChainStep', input = 'source'}\n"
                                 "modules.check = {type = 'ChainCheck', input = 'step', steps = 1}\n";
    Job from_file("job.toml");
    from_file.set("backend", std::string(name_of(device.backend())));
    from_file.set("events", 2);
    EXPECT(from_file.run().events == 2);
    from_file.keys("check").set("steps", 2);
    EXPECT(throws<Error>([&] { from_file.run(); }));
    from_file.keys("check").set("input", "nothing");
    EXPECT(throws<ConfigError>([&] { from_file.run(); }));
  }
}  // namespace user
