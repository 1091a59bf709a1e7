#include "HeterogeneousCore/Framework/interface/Pipeline.h"

#include <unistd.h>

#include <fstream>
#include <future>

#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  std::atomic<int> doublers_made{0};

  SLUICE_KERNEL void double_and_count(Index i, Numbers::ConstView in, Numbers::View out, Counter::View sum) {
    out.value[i] = 2 * in.value[i];
    sum.add(in.value[i]);
  }

  /// Rejects an empty event, and fails one that starts with a negative number.
  struct DoubleRows : Step {
    DoubleRows() { ++doublers_made; }

    void produce(ScopedContext& ctx) const override {
      if (ctx.get(on_host).size() == 0) return ctx.reject();
      if (ctx.get(on_host).value[0] < 0) throw Error("it is negative");
      auto const in = ctx.get(input);
      ctx.launch<double_and_count>(in.size(), in, ctx.make(output, in.size()), ctx.get(sum));
    }

    HostInput<Numbers> on_host{this, "on_host", "The same numbers"};
    Accumulator<Counter> sum{this, "sum"};
  };

  struct OpensOnce : Consumer {
    void open(JobInfo const&) override {
      if (std::exchange(is_open, true)) throw Error("opened twice");
    }
    void consume(ScopedContext&) const override {}

    bool is_open = false;
  };

  struct ReusableCounting : Generator {
    static constexpr bool reusable = true;

    void generate(SourceContext& ctx) const override {
      ctx.make(output, 1).value[0] = static_cast<int>(ctx.event().number);
    }
    std::size_t event_bytes() const override { return sizeof(int); }

    HostOutput<Numbers> output{this, "numbers"};
  };

  Job doubling(Backend backend, std::shared_ptr<DoubleRows> const& own = nullptr) {
    Job job;
    job.set("backend", name_of(backend)).set("threads", 2).set("batch", 4);
    (own ? job.add("double", own) : job.add("double", "DoubleRows")).set("input", "source").set("on_host", "source");
    job.add_output<Numbers>("double");
    return job;
  }

  Job from_memory(Job job) { return job.add_input<Numbers>("numbers"); }

  Events events_of(std::vector<Rows> const& all) {
    Events events;
    for (auto const& rows : all) {
      events.add();
      std::ranges::copy(rows, events.make<Numbers>("numbers", static_cast<Index>(rows.size())).value.begin());
    }
    return events;
  }

  /// An event without the product has the one row -1.
  std::vector<Rows> doubled(JobResult const& result) {
    std::vector<Rows> all(result.outputs.size(), Rows{-1});
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!result.outputs.has("double", i)) continue;
      auto const values = result.outputs.get<Numbers>("double", i).value;
      all[i].assign(values.begin(), values.end());
    }
    return all;
  }

  std::int64_t sum_of(JobResult const& result) {
    return std::get<std::vector<std::int64_t>>(result.accumulators.at("double.sum").columns.at(0)).at(0);
  }
}  // namespace

SLUICE_MODULE(DoubleRows, "Doubles numbers");
SLUICE_MODULE(OpensOnce, "Fails if it is opened twice");
SLUICE_MODULE(ReusableCounting, "Event i has the row i");

TEST_CASE("a pipeline's later jobs reuse its modules, and get only their own results") {
  FOR_EACH_BACKEND;
  Pipeline const pipeline(from_memory(doubling(backend)));
  int const made = doublers_made;
  auto const first = pipeline.run(events_of({{1, 2}, {}, {3}, {4}, {5}, {6}}));
  auto const second = pipeline.run(events_of({{7}}));
  auto const empty = pipeline.run(Events());
  CHECK(doublers_made == made);
  CHECK(doubled(first) == std::vector<Rows>{{2, 4}, {-1}, {6}, {8}, {10}, {12}});
  CHECK(doubled(second) == std::vector<Rows>{{14}});
  CHECK(std::vector{sum_of(first), sum_of(second), sum_of(empty)} == std::vector<std::int64_t>{21, 7, 0});
  CHECK(std::vector{first.events, second.events, empty.events} == std::vector<std::uint64_t>{6, 1, 0});
  CHECK(first.modules.at(1).rejected == 1);
  CHECK(second.modules.at(1).rejected == 0);
  CHECK(second.modules.at(1).events == 1);
  CHECK(second.modules.at(1).counts.launches_recorded ==
        pipeline.run(events_of({{8}})).modules.at(1).counts.launches_recorded);
}

TEST_CASE("a job after a failed one, or one that skipped events, is right") {
  FOR_EACH_BACKEND;
  auto job = from_memory(doubling(backend));
  auto const bad = events_of({{1}, {2}, {3}, {4}, {5}, {-6}, {7}});
  Pipeline const stopping(job);
  CHECK_THROWS_WITH(stopping.run(bad), mentions("module 'double', event 5: it is negative"));
  Pipeline const skipping(job.set("on_error", "skip"));
  auto const skipped = skipping.run(bad);
  CHECK(skipped.failures.size() == 1);
  CHECK(sum_of(skipped) == 22);
  CHECK(skipped.outputs.id(5).place == 6);
  for (auto const& pipeline : {stopping, skipping}) {
    auto const next = pipeline.run(events_of({{9}}));
    CHECK(doubled(next) == std::vector<Rows>{{18}});
    CHECK(sum_of(next) == 9);
    CHECK(next.events_skipped + next.failures.size() == 0);
  }
}

TEST_CASE("jobs of one pipeline run at once, each with its own results") {
  FOR_EACH_BACKEND;
  auto job = from_memory(doubling(backend, GENERATE(false, true) ? std::make_shared<DoubleRows>() : nullptr));
  Pipeline const pipeline(job);
  std::vector<std::future<bool>> threads;
  for (int value = 1; value <= 4; ++value) {
    threads.push_back(std::async(std::launch::async, [&, value] {
      bool is_right = true;
      for (int events = 1; events < 20; ++events) {
        auto const result = pipeline.run(events_of(std::vector(events, Rows{value})));
        is_right &=
            doubled(result) == std::vector(events, Rows{2 * value}) && sum_of(result) == std::int64_t{events} * value;
      }
      return is_right;
    }));
  }
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("a module that is not reusable is made anew, and its job takes no new memory") {
  FOR_EACH_BACKEND;
  auto job = from_memory(doubling(backend));
  job.add("once", "OpensOnce");
  Workspace const workspace;
  Pipeline const pipeline(job, workspace);
  auto const input = events_of({{1, 2}});
  pipeline.run(input);
  auto const held = workspace.held_bytes();
  CHECK(held > 0);
  CHECK(sum_of(pipeline.run(input)) == 3);
  CHECK(sum_of(Pipeline(job, workspace).run(input)) == 3);
  CHECK(workspace.held_bytes() == held);
}

TEST_CASE("a workspace gives back its memory, and its pipelines still run") {
  FOR_EACH_BACKEND;
  Workspace const workspace;
  Pipeline const pipeline(from_memory(doubling(backend)), workspace);
  pipeline.run(events_of({{1}}));
  workspace.release_memory();
  CHECK(workspace.held_bytes() == 0);
  CHECK(sum_of(pipeline.run(events_of({{2}}))) == 2);
}

TEST_CASE("a job that runs out of memory gets what the workspace keeps for other pipelines") {
  FOR_EACH_BACKEND;
  auto const job = from_memory(doubling(backend)).set("memory_limit", "12MiB");
  auto const large = events_of({Rows(1 << 20, 1)});
  Workspace const workspace;
  std::vector<Pipeline> const pipelines{Pipeline(job, workspace), Pipeline(job, workspace)};
  for (int turn = 0; turn < 4; ++turn) CHECK(sum_of(pipelines[turn % 2].run(large)) == 1 << 20);
}

TEST_CASE("jobs whose events fit the memory only one at a time take turns, and skip none") {
  FOR_EACH_BACKEND;
  Pipeline const pipeline(from_memory(doubling(backend)).set("memory_limit", "12MiB").set("on_error", "skip"));
  auto const large = events_of(std::vector(4, Rows(1 << 20, 1)));
  std::vector<std::future<std::vector<std::string>>> jobs(3);
  for (auto& job : jobs) {
    job = std::async(std::launch::async, [&] {
      auto const first = pipeline.run(large).failures;
      return first.empty() ? pipeline.run(large).failures : first;
    });
  }
  for (auto& job : jobs) CHECK_THAT(job.get(), Catch::Equals(std::vector<std::string>()));
}

TEST_CASE("a pipeline compiles its expressions once, and each job names its own output") {
  FOR_EACH_BACKEND;
  auto job = from_memory(doubling(backend));
  job.add("next", "Define")
      .set("input", "source")
      .set("columns", std::map<std::string, std::string>{{"next", "value + 1"}});
  job.add_output<Numbers>("next");
  Pipeline const in_memory(job);
  auto const before = jit_cache::status();
  in_memory.run(events_of({{1}}));
  CHECK(jit_cache::status().cached == before.cached);

  job.add("file", "TableWriter").set("inputs", {"next"});
  Pipeline const to_files(job);
  for (int const value : {1, 2}) {
    auto const path = std::filesystem::temp_directory_path() / fmt::format("pipeline-{}-{}.csv", ::getpid(), value);
    auto const input = events_of({{value}});
    auto const compiled = jit_cache::status().compiled;
    to_files.run({.input = &input, .output = path});
    CHECK((value == 1 || jit_cache::status().compiled == compiled));
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    CHECK(text == fmt::format("event,value,next\n0,{},{}\n", value, value + 1));
    std::filesystem::remove(path);
  }
}

TEST_CASE("a program's own object that cannot be reused is refused a second job") {
  auto job = from_memory(doubling(Backend::cpu));
  job.add("once", std::make_shared<OpensOnce>());
  Pipeline const pipeline(job);
  pipeline.run(events_of({{1}}));
  CHECK_THROWS_WITH(pipeline.run(events_of({{1}})), mentions("but module 'once' is not; register its class"));
}

TEST_CASE("each job has its own limit on events") {
  FOR_EACH_BACKEND;
  auto job = doubling(backend);
  job.set("events", 3).add("source", "ReusableCounting");
  Pipeline const pipeline(job);
  int const made = doublers_made;
  CHECK(sum_of(pipeline.run({.events = 10})) == 45);
  CHECK(sum_of(pipeline.run()) == 3);
  CHECK(doublers_made == made);
}

TEST_CASE("a stop ends only its own job, and the next one is right") {
  FOR_EACH_BACKEND;
  auto job = doubling(backend);
  job.add("source", "ReusableCounting");
  Pipeline const pipeline(job);
  std::stop_source stop;
  auto endless =
      std::async(std::launch::async, [&] { return pipeline.run({.events = INT64_MAX, .stop = stop.get_token()}); });
  CHECK(!pipeline.run({.events = 100}).stopped);
  stop.request_stop();
  CHECK(endless.get().stopped);
  auto const next = pipeline.run({.events = 10});
  CHECK(!next.stopped);
  CHECK(sum_of(next) == 45);
}

TEST_CASE("each job names its own files, and a stop ends one that waits on a quiet pipe") {
  FOR_EACH_BACKEND;
  auto job = doubling(backend);
  job.add("source", "TableReader");
  Pipeline const pipeline(job);
  auto const run_on_pipe = [&](std::string_view text, bool ends) {
    int numbers[2];
    REQUIRE(::pipe(numbers) == 0);
    FileDescriptor const reading(numbers[0]);
    std::optional<FileDescriptor> writing(std::in_place, numbers[1]);
    REQUIRE(::write(numbers[1], text.data(), text.size()) == std::ssize(text));
    std::stop_source stop;
    auto result = std::async(std::launch::async, [&] {
      return pipeline.run({.files = {fmt::format("/dev/fd/{}", numbers[0])}, .stop = stop.get_token()});
    });
    if (ends) return writing.reset(), result.get();
    CHECK(result.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
    stop.request_stop();
    return result.get();
  };
  CHECK(run_on_pipe(GENERATE("", "event,value\n1,5\n2,6\n"), false).stopped);
  CHECK(doubled(run_on_pipe("event,value\n1,5\n2,6\n", true)) == std::vector<Rows>{{10}, {12}});
}

TEST_CASE("a pipeline names the mistakes in its description and in a job's events") {
  auto job = from_memory(doubling(Backend::cpu));
  Pipeline const pipeline(job);
  CHECK_THROWS_WITH(pipeline.run(), mentions("the job is given none"));
  Events events;
  CHECK_THROWS_WITH(events.make<Numbers>("numbers", 1), mentions("call `add` first"));
  events.add();
  events.make<Numbers>("nmubers", 0);
  CHECK_THROWS_WITH(pipeline.run(events), mentions("no product 'numbers'"));
  job.add_output<Numbers>("duoble");
  CHECK_THROWS_AS(Pipeline(job), ConfigError);
}
