#include <filesystem>

#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "test/plugins/IO/Scratch.h"
#include "test/support/Backends.h"

using namespace sluice;
using detail::Configuration;
using std::filesystem::path;
using Texts = std::vector<std::string>;

namespace {
  struct Seen {
    Texts inputs;
    std::string table;
    std::vector<float> gains;
    std::vector<std::int64_t> ids;
    DeviceLimits limits;
  } seen;

  struct ParameterProbe : Source {
    Parameter<std::vector<path>> files{this, "files", {}, ""};
    Parameter<path> table{this, "table", "default.csv", ""};
    Parameter<std::vector<float>> gains{this, "gains", {}, ""};
    Parameter<std::vector<std::int64_t>> ids{this, "ids", {}, ""};

    void open(JobInfo const& job) override {
      seen = {job.inputs, *table, *gains, *ids, job.device.properties().limits};
    }
    std::unique_ptr<Claim> claim(ClaimLimits) override { return nullptr; }
  };

  std::string probe(std::string const& keys) {
    return "job.backend = 'cpu'\n[source]\ntype = 'ParameterProbe'\n" + keys;
  }

  Seen seen_with(Configuration const& configuration) {
    detail::run_job(configuration);
    return seen;
  }

  detail::Execution execution_with(std::string const& job_keys) {
    auto const text = "source.type = 'ParameterProbe'\n[job]\nbackend = 'emulated'\n" + job_keys;
    return detail::run_job(Configuration::from_text(text, "a.toml")).execution;
  }
}  // namespace

SLUICE_MODULE(ParameterProbe, "Shows a test its parameters");

TEST_CASE("a relative path starts from its configuration file, or else from the working directory") {
  io::test::Scratch const scratch;
  auto const text = probe("files = ['a.csv', '/b.csv', '-', '', '../c.csv']");
  auto configuration = Configuration::from_file(scratch.write("a.toml", text));
  CHECK(seen_with(configuration).inputs == Texts{scratch.path("a.csv"), "/b.csv", "-", "", scratch.path("../c.csv")});
  CHECK(seen.table == "default.csv");
  CHECK(seen_with(Configuration::from_text(text, "folder/a.toml")).inputs.front() == "a.csv");

  configuration.set("source.files", "d.csv,007", "--set");
  CHECK(seen_with(configuration).inputs == Texts{"d.csv", "007"});
  configuration.inputs = {"e,f.csv"};
  CHECK(seen_with(configuration).inputs == Texts{"e,f.csv"});

  CHECK(seen_with(Configuration::from_file(scratch.write("b.toml", probe("table = 't'\nfiles = 'f'")))).table ==
        scratch.path("t"));
  CHECK(seen.inputs == Texts{scratch.path("f")});
}

TEST_CASE("a path or a list that its type cannot hold is refused") {
  auto const check = [](std::string const& keys) { detail::check_job(Configuration::from_text(probe(keys), "a")); };
  CHECK_THROWS_WITH(check("table = 3"), mentions("table must be a path"));
  CHECK_THROWS_WITH(check(R"(table = "a\u0000b")"), mentions("table must be a path"));
  CHECK_THROWS_WITH(check("gains = [1e39]"), mentions("gains must be a list of numbers (float32)"));
  CHECK_THROWS_WITH(check("ids = [1.5]"), mentions("ids must be a list of whole numbers"));
}

TEST_CASE("a module that reads a parameter before it has its value is refused, whether or not the key is set") {
  struct TakesValue : ParameterProbe {
    std::size_t count = gains->size();
  };
  struct AsksIfSet : ParameterProbe {
    bool has_gains = gains.is_set();
  };
  bool const sets_key = GENERATE(false, true);
  auto const run = [&](auto module) {
    Job job;
    auto keys = job.set("backend", "cpu").add("source", module);
    if (sets_key) keys.set("gains", std::vector{2.0F});
    job.run();
  };
  auto const complaint = mentions("module 'source' reads its parameter 'gains' before the configuration has set it");
  CHECK_THROWS_WITH(run(std::make_shared<TakesValue>()), complaint);
  CHECK_THROWS_WITH(run(std::make_shared<AsksIfSet>()), complaint);
  run(std::make_shared<ParameterProbe>());
  CHECK(seen.gains.size() == (sets_key ? 1 : 0));
}

TEST_CASE("a program sets values by their types") {
  auto configuration = Configuration::from_text(probe(""), "a.toml");
  configuration.source.set("files", std::vector<path>{"1,2", "b"});
  configuration.source.set("table", "true");
  configuration.source.set("gains", std::vector{0.1f, 2.0f});
  configuration.source.set("ids", std::vector{std::int64_t{1} << 60, std::int64_t{-1}});
  configuration.job.set("debug", true);
  CHECK(seen_with(configuration).inputs == Texts{"1,2", "b"});
  CHECK(seen.table == "true");
  CHECK(seen.gains == std::vector{0.1f, 2.0f});
  CHECK(seen.ids == std::vector{std::int64_t{1} << 60, std::int64_t{-1}});
  configuration.source.set("ids", std::vector{UINT64_MAX});
  CHECK_THROWS_WITH(seen_with(configuration), mentions("ids must be"));
}

TEST_CASE("the job's keys for errors, debugging and the seed are checked and resolved") {
  auto const usual = execution_with("lanes = 3");
  CHECK((usual.lanes == 3 && !usual.debug && !usual.skips_failed_events && usual.seed == 0));
  auto const chosen = execution_with("lanes = 3\ndebug = true\non_error = 'skip'\nseed = 7");
  CHECK((chosen.lanes == 1 && chosen.debug && chosen.skips_failed_events && chosen.seed == 7));
  CHECK_THROWS_WITH(execution_with("on_error = 'go'"), "a.toml:4: job: on_error is \"go\"; it must be stop or skip");
  CHECK_THROWS_WITH(execution_with("seed = -1"), mentions("cannot be negative"));
}

TEST_CASE("the job's sizes take units") {
  auto const batch_bytes = [](std::string const& size) { return execution_with("batch_bytes = " + size).batch_bytes; };
  CHECK(batch_bytes("100") == 100);
  CHECK(batch_bytes("'100'") == 100);
  CHECK(batch_bytes("'64MiB'") == 64 << 20);
  CHECK(batch_bytes("'1.5 kib'") == 1536);
  CHECK(batch_bytes("'2.3GB'") == 2'300'000'000);
  CHECK(batch_bytes("'4TiB'") == std::size_t{4} << 40);
  for (std::string const size :
       {"''", "'MiB'", "'64M'", "'-1KiB'", "'nan'", "'infB'", "'1e7TiB'", "'1MiB2'", "'1,5kB'"}) {
    CHECK_THROWS_WITH(batch_bytes(size),
                      mentions("a.toml:4: job: batch_bytes must be a number of bytes, or a size like"));
  }
  auto const execution = execution_with("reserve_device_bytes = '2KiB'\nreserve_pinned_bytes = '3KiB'");
  CHECK((execution.reserve_device_bytes == 2048 && execution.reserve_pinned_bytes == 3072));
  CHECK_THROWS_WITH(execution_with("reserve_pinned_bytes = -1"), mentions("cannot be negative"));
}

TEST_CASE("the job's limits reach each of its devices before the modules open, and no other") {
  test::EmulatedOptions const fresh({});
  auto const limits_of = [](int index) { return Device(Backend::emulated, index).properties().limits; };
  auto const usual = limits_of(0);
  execution_with("devices = [1, 2]\nstack_bytes = '4KiB'\nheap_bytes = '1GiB'\nprintf_bytes = 5000");
  CHECK(seen.limits == DeviceLimits{4096, 1 << 30, 5000});
  CHECK(limits_of(2) == seen.limits);
  CHECK(limits_of(0) == usual);
  CHECK_THROWS_WITH(execution_with("stack_bytes = '1MiB'"), mentions("it must be from 1 to 524288"));
}
