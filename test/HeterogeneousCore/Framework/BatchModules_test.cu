#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>

#include "HeterogeneousCore/Framework/interface/BatchConsumer.h"
#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "HeterogeneousCore/Framework/interface/Generator.h"
#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "test/support/Backends.h"
#include "test/support/Catch.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace batch_modules_test {
  SLUICE_TABLE(Tagged, (int, value), (Scalar<int>, tag));

  /// Event `n` has `n % 4` rows, which count from `10 * n`. Each seven events are a run.
  struct Columns : Generator {
    HostOutput<Tagged> rows{this, "rows"};

    std::size_t event_bytes() const override { return 8; }

    void generate_batch(BatchContext& batch) const override {
      std::vector<Index> offsets{5};
      for (Index event = 0; event < batch.size(); ++event)
        offsets.push_back(offsets.back() + static_cast<Index>(batch.event(event).number % 4));
      auto const out = batch.make(rows, offsets);
      for (Index event = 0; event < batch.size(); ++event) {
        auto const number = batch.event(event).number;
        batch.identify(event, {.run = number / 7, .number = number, .has_run = true});
        out.tag[event] = static_cast<int>(number);
        for (Index i = 0; i < offsets[event + 1] - offsets[event]; ++i)
          out.value[offsets[event] - 5 + i] = 10 * static_cast<int>(number) + i;
      }
    }
  };

  SLUICE_KERNEL void negate(Index i, Numbers::ConstView in, Numbers::View out) { out.value[i] = -in.value[i]; }

  struct Negate : BatchProducer {
    Input<Numbers> input{this, "input", "Numbers"};
    Output<Numbers> output{this, "numbers"};
    Parameter<int> rejects{this, "rejects", -1, "The remainder, by 5, of the events to reject"};

    void produce(BatchContext& batch) const override {
      auto const in = batch.get(input);
      batch.launch<negate>(in.size(), in, batch.make(output, batch.offsets(input)));
      for (Index event = 0; event < batch.size(); ++event) {
        if (static_cast<int>(batch.event(event).number % 5) == *rejects) batch.reject(event);
      }
    }
  };

  struct CheckTags : BatchConsumer {
    HostInput<Tagged> input{this, "input", "The source"};
    HostAccumulator<Counter> rows{this, "rows"};

    void consume(BatchContext& batch) const override {
      auto const in = batch.get(input);
      auto const offsets = batch.offsets(input);
      for (Index event = 0; event < batch.size(); ++event) {
        if (!batch.has(event)) continue;
        batch.get(rows, event).add(offsets[event + 1] - offsets[event]);
        if (in.tag[event] != static_cast<int>(batch.event(event).number)) throw Error("a tag is wrong");
        if (in.tag[event] == 13) batch.fail(event, "it is unlucky");
      }
    }
  };

  struct WriteColumns : Writer {
    JoinedInput table{this};
    std::string text;

    void format_batch(BatchContext& batch) const override {
      auto const in = batch.get(table);
      for (Index event = 0; event < batch.size(); ++event) {
        auto const rows =
            in.column<int>("value").subview(in.offsets()[event], in.offsets()[event + 1] - in.offsets()[event]);
        if (batch.has(event)) batch.bytes() += fmt::format("{}:{};", batch.event(event).number, fmt::join(rows, ","));
      }
    }

    void commit(std::string_view bytes) override { text += bytes; }
  };

  TEST_CASE("a source, modules and a writer that take whole batches agree with a plain loop") {
    FOR_EACH_BACKEND;
    constexpr int events = 40;
    auto const writer = std::make_shared<WriteColumns>();
    auto const check = std::make_shared<CheckTags>();
    Job job;
    job.set("backend", name_of(backend)).set("events", events).set("batch", GENERATE(1, 6, 64)).set("on_error", "skip");
    job.add("source", std::make_shared<Columns>());
    job.add("first", std::make_shared<Negate>()).set("input", "source").set("rejects", 2);
    job.add("between", std::make_shared<Lambda>([](ScopedContext& ctx, Lambda const& self) { self.pass_on(ctx); }))
        .set("input", "first");
    job.add("second", std::make_shared<Negate>()).set("input", "between");
    job.add("check", check).set("input", "source");
    job.add("writer", writer).set("inputs", {"second"});
    auto const result = job.run();

    std::string expected;
    int rows = 0;
    for (int event = 0; event < events; ++event) {
      Rows values;
      for (int i = 0; i < event % 4; ++i) values.push_back(10 * event + i);
      if (event != 13) rows += event % 4;
      if (event != 13 && event % 5 != 2) expected += fmt::format("{}:{};", event, fmt::join(values, ","));
    }
    CHECK(writer->text == expected);
    CHECK(check->rows.of_job() == rows);
    CHECK(result.failures == std::vector<std::string>{"module 'check', run 1, event 13: it is unlucky"});
  }

  SLUICE_KERNEL void require_tag(Index, Tagged::ConstView in, Index event, int tag, Check fine) {
    fine.require(in.tag[event] == tag, in.tag[event]);
  }

  struct RequireTags : BatchProducer {
    Input<Numbers> kept{this, "kept", "Numbers"};
    Input<Tagged> on_device{this, "on_device", "The source"};
    HostInput<Tagged> on_host{this, "on_host", "The source"};
    Output<Numbers> output{this, "numbers"};
    mutable std::atomic<int> absent = 0;

    void produce(BatchContext& batch) const override {
      for (Index event = 0; event < batch.size(); ++event) {
        int const tag = batch.has(event) ? static_cast<int>(batch.event(event).number) : 0;
        absent += batch.has(event) ? 0 : 1;
        if (batch.get(on_host).tag[event] != tag) throw Error("a tag is wrong on the host");
        batch.launch<require_tag>(1, batch.get(on_device), event, tag, batch.check("a tag is {} on the device"));
      }
      auto const in = batch.get(kept);
      batch.launch<negate>(in.size(), in, batch.make(output, batch.offsets(kept)));
    }
  };

  TEST_CASE("a whole batch has a zero for the scalar of a rejected event") {
    FOR_EACH_BACKEND;
    auto const tags = std::make_shared<RequireTags>();
    Job job;
    job.set("backend", name_of(backend)).set("events", 40).set("batch", 8);
    job.add("source", std::make_shared<Columns>());
    job.add("first", std::make_shared<Negate>()).set("input", "source").set("rejects", 2);
    job.add("tags", tags).set("kept", "first").set("on_device", "source").set("on_host", "source");
    job.add_output<Numbers>("tags");
    job.run();
    CHECK(tags->absent > 0);
  }

  TEST_CASE("offsets that are too few or that fall are refused in the module's name") {
    struct Wrong : Generator {
      HostOutput<Numbers> rows{this, "rows"};
      std::vector<Index> offsets;

      std::size_t event_bytes() const override { return 8; }
      void generate_batch(BatchContext& batch) const override { batch.make(rows, offsets); }
    };
    auto const [offsets, cause] =
        GENERATE(table<std::vector<Index>, std::string>({{{0, 1}, "needs 3 offsets, not 2"},
                                                         {std::vector<Index>(), "needs 3 offsets, not 0"},
                                                         {{0, 5, 3}, "must not fall"},
                                                         {{-4, 0, 3}, "negative"}}));
    auto const source = std::make_shared<Wrong>();
    source->offsets = offsets;
    Job job;
    job.set("backend", "cpu").set("events", 2).add("source", source);
    CHECK_THROWS_WITH(job.run(), mentions("module 'source': product 'rows': ") && mentions(cause));
  }

  struct WholeBatch : BatchProducer {
    Input<Numbers> input{this, "input", "Numbers"};
    Output<Numbers> output{this, "numbers"};
    std::function<void(BatchContext&, Numbers::ConstHandle const&)> first;

    void produce(BatchContext& batch) const override {
      auto const in = batch.get(input);
      first(batch, in);
      batch.launch<negate>(in.size(), in, batch.make(output, batch.offsets(input)));
    }
  };

  /// Twelve events pass `before`, if there is one, and then a module that takes them all.
  struct BatchJob : Job {
    BatchJob(Backend backend, decltype(WholeBatch::first) first, std::shared_ptr<Module> const& before = nullptr) {
      set("backend", name_of(backend)).set("events", 12).set("on_error", "skip");
      add("source", std::make_shared<Columns>());
      if (before) add("before", before).set("input", "source");
      auto const whole = std::make_shared<WholeBatch>();
      whole->first = std::move(first);
      add("whole", whole).set("input", before ? "before" : "source");
      add_output<Numbers>("whole");
    }
  };

  SLUICE_KERNEL void refuse_61(Index i, Numbers::ConstView in, Check fine) { fine.require(in.value[i] != 61, 61); }
  SLUICE_KERNEL void set_count(Index, Index* count, Index value) { *count = value; }
  SLUICE_KERNEL void count_into(Index, View<Index>, Index* count) { *count = 3; }
  SLUICE_KERNEL void touch(Index) {}

  TEST_CASE("what a kernel over a whole batch finds wrong fails the job, and no event is blamed", "[failing-check]") {
    FOR_EACH_BACKEND;
    BatchJob checked(backend, [](BatchContext& batch, auto const& in) {
      batch.launch<refuse_61>(in.size(), in, batch.check("{} is bad"));
    });
    CHECK_THROWS_WITH(checked.run(), "module 'whole': 61 is bad");

    BatchJob overflowing(backend, [](BatchContext& batch, auto const&) {
      auto const count = batch.scratch<Index>(1);
      batch.launch<set_count>(1, count, 3);
      batch.launch<touch>(size_on_device(count, 2));
    });
    CHECK_THROWS_WITH(overflowing.run(), mentions("module 'whole': kernel") && mentions("a size of 3"));

    BatchJob counted_late(backend, [](BatchContext& batch, auto const&) {
      auto const count = batch.scratch<Index>(1);
      batch.launch<count_into>(1, batch.scratch<Index>(size_on_device(count, 2)), count);
    });
    CHECK_THROWS_WITH(counted_late.run(), mentions("module 'whole': a span has a size of 3"));
  }

  TEST_CASE("a module that takes the whole batch gets no rows of an event that failed a check on the device",
            "[failing-check]") {
    FOR_EACH_BACKEND;
    auto const before = std::make_shared<Lambda>([](ScopedContext& ctx, Lambda const& self) {
      auto const in = ctx.get(self.input);
      ctx.launch<refuse_61>(in.size(), in, ctx.check("{} is bad"));
      self.pass_on(ctx);
    });
    BatchJob job(
        backend,
        [](BatchContext& batch, auto const& in) {
          if (batch.has(6) || in.capacity() != 16) throw Error("it has the failed event");
        },
        before);
    job.set("recording", GENERATE("auto", "per_event"));
    CHECK(job.run().failures == std::vector<std::string>{"module 'before', run 0, event 6: 61 is bad"});
  }

  TEST_CASE("the calls of a source and of a writer are refused to a producer") {
    BatchJob renumbers(Backend::cpu, [](BatchContext& batch, auto const&) { batch.set_first_number(7); });
    CHECK_THROWS_WITH(renumbers.run(), "module 'whole': only a source may call `set_first_number`");
    BatchJob writes(Backend::cpu, [](BatchContext& batch, auto const&) { batch.bytes(); });
    CHECK_THROWS_WITH(writes.run(), "module 'whole': only a writer may call `bytes`");
  }
}  // namespace batch_modules_test
