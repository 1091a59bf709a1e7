#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/HeterogeneousCore/Framework/TestModules.h"
#include "test/support/Backends.h"
#include "test/support/TestJob.h"

using namespace sluice;
using test::values;

namespace {
  constexpr char const* round_trips = R"(
      added = {type = 'Add', input = 'source'}
      sum = {type = 'RepeatSum', input = 'added'}
      out = {type = 'Collect', inputs = ['sum']}
      )";

  std::string misbehave(std::string const& how) {
    return "bad = {type = 'Misbehave', input = 'source', how = '" + how +
           "'}\nout = {type = 'Collect', inputs = ['bad']}";
  }
}  // namespace

TEST_CASE("of several failures the earliest event's is reported, while other lanes wait in co_await") {
  FOR_EACH_BACKEND;
  int const batch = GENERATE(1, 5, 64);
  auto input = values({300, {1, 1, 2}});
  input[38]["value"] = {-9};
  auto const modules = std::string(round_trips) + "host = {type = 'ThrowAt', input = 'sum', events = [37, 39, 120]}";
  CHECK_THROWS_WITH(test::run(modules, input, {backend, batch, 8}), "module 'host', event 37: as asked");
  CHECK(test::collected().size() == static_cast<std::size_t>(37 / batch * batch));
  CHECK_THROWS_WITH(test::run(round_trips, input, {backend, batch, 8}), "module 'sum', event 38: the sum is -8");
  CHECK(test::live_coroutines == 0);
}

TEST_CASE("a throw discards the event's unissued commands") {
  FOR_EACH_OF(test::asynchronous_backends());
  test::native_calls = 0;
  CHECK_THROWS_WITH(test::run(misbehave("throw after recording"), values({4, {1}}), {backend}),
                    mentions("event 2: too late"));
  CHECK(test::native_calls == 2);
}

TEST_CASE("a module that breaks a rule is named") {
  FOR_EACH_BACKEND;
  auto const run = [&](char const* how) { return test::run(misbehave(how), values({2, {1}}), {backend}); };
  CHECK_THROWS_WITH(run("make nothing"), mentions("module 'bad', event 0: product 'numbers' was not made"));
  CHECK_THROWS_WITH(run("make twice"), mentions("module 'bad', event 0: product 'numbers' was made twice"));
  CHECK_THROWS_WITH(run("await in a helper"), mentions("module 'bad', event 0: co_await belongs in `produce`"));
  CHECK_THROWS_WITH(run("throw int"), mentions("module 'bad', event 0: something was thrown"));
  if (backend != Backend::cuda)
    CHECK_THROWS_WITH(run("cuda only"), mentions("module 'bad', event 0: a native call has no form"));
}

TEST_CASE("products of different sizes cannot be joined, and the earliest such event is named") {
  FOR_EACH_BACKEND;
  auto input = values({200, {2}});
  for (int const event : {71, 72, 199}) input[event]["value"] = {1, 2};
  CHECK_THROWS_WITH(test::run(R"(
      even = {type = 'KeepEven', input = 'source'}
      out = {type = 'Collect', inputs = ['source', 'even']})",
                              input, {backend, 200, 8}),
                    mentions("event 71: 'source' has 2 rows and 'even' has 1"));
}

TEST_CASE("a failed launch ends the job wherever it falls, naming the module") {
  auto const launches = GENERATE(range(0U, 12U));
  auto const threads = GENERATE(1, 4);
  test::EmulatedOptions const options({.seed = launches, .launches_before_fault = launches});
  CHECK_THROWS_WITH(test::run(round_trips, values({100, {1, 1, 2}}), {Backend::emulated, 5, threads}),
                    mentions("has faulted") && (mentions("'added'") || mentions("'sum'")));
  CHECK(test::live_coroutines == 0);
}

TEST_CASE("an event that does not fit the device is named, with the sizes") {
  test::EmulatedOptions const options({.device_bytes = 1 << 20});
  CHECK_THROWS_WITH(test::run(round_trips, values({{1}, {999999}}), {Backend::emulated, 1, 1}),
                    mentions("module 'sum', event 1: out of device memory") && mentions("of 1048576 are in use"));
}

TEST_CASE("emulated fails a job whose result comes from unwritten memory") {
  CHECK_THROWS_WITH(test::run(R"(
      wide = {type = 'Widen', input = 'source', unwritten = true}
      out = {type = 'Collect', inputs = ['wide']})",
                              values({{}, {1, 2}}), {Backend::emulated}),
                    mentions("module 'wide', event 1: product 'wide' has a value in column 'half', row 0"));
}
