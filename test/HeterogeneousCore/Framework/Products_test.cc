#include <fmt/format.h>

#include <numeric>

#include "test/HeterogeneousCore/Framework/TestModules.h"
#include "test/support/Backends.h"
#include "test/support/TestJob.h"

using namespace sluice;
using test::values;

namespace {
  std::string collect(std::string const& input) { return "\nout = {type = 'Collect', inputs = ['" + input + "']}"; }

  std::string chain_of_adds(int steps) {
    std::string modules = "step0 = {type = 'Add', input = 'source'}";
    for (int i = 1; i < steps; ++i) modules += fmt::format("\nstep{} = {{type = 'Add', input = 'step{}'}}", i, i - 1);
    return modules + collect(fmt::format("step{}", steps - 1));
  }
}  // namespace

TEST_CASE("an empty event leaves the rest of its batch unchanged") {
  FOR_EACH_BACKEND;
  auto const input = values({{}, {1, 2, 3, 4, 5}, {}, {}, {}, {}, {7}});
  CHECK(test::run(chain_of_adds(2), input, {backend, GENERATE(1, 3, 8)}).events ==
        values({{}, {3, 4, 5, 6, 7}, {}, {}, {}, {}, {9}}));
  CHECK(test::run(chain_of_adds(2), {}, {backend}).events.empty());
}

TEST_CASE("writers see events in the order of the input") {
  FOR_EACH_BACKEND;
  std::vector<std::vector<double>> input(500);
  auto expected = input;
  for (int event = 0; event < 500; ++event) {
    input[event].assign(event % 17 == 0 ? 3000 : 1, event);
    expected[event].assign(input[event].size(), event + 3);
  }
  CHECK((test::run(chain_of_adds(3), values(input), {backend, GENERATE(1, 7, 300), 8}).events == values(expected)));
}

TEST_CASE("a batch costs one launch for each module, and one copy each way") {
  FOR_EACH_OF(test::asynchronous_backends());
  auto const counts = test::run(chain_of_adds(5), values({128, {1, 2, 3}}), {backend, 64}).report.counts;
  CHECK(counts.launches_recorded == 640);
  CHECK(counts.launches_issued == 10);
  CHECK(counts.copies_recorded == 256);
  CHECK(counts.copies_issued == 8);  // With each batch's offsets, and the list that helps a thread to find its event.
}

TEST_CASE("a column is copied once, and only if it is read on the other side") {
  FOR_EACH_BACKEND;
  auto const outcome = test::run(R"(
      wide = {type = 'Widen', input = 'source'}
      also = {type = 'Add', input = 'source'}
      look = {type = 'ThrowAt', input = 'wide', events = []}
      out = {type = 'Collect', inputs = ['wide'], columns = ['sign', 'value']})",
                                 values({{-3, 4}}), {backend});
  CHECK(outcome.events == std::vector<test::Event>{{{"sign", {-1, 1}}, {"value", {-3, 4}}}});
  CHECK(outcome.report.counts.copies_recorded == (backend == Backend::cpu ? 0 : 3));
}

TEST_CASE("a product's memory goes after its last reader, so a long chain takes no more than a short one") {
  FOR_EACH_BACKEND;
  auto const peak = [&](int steps) {
    return test::run(chain_of_adds(steps), values({4, std::vector<double>(60000)}), {backend, 4, 1})
        .report.peak_device_bytes;
  };
  CHECK(peak(30) < 1.1 * peak(3));
}

TEST_CASE("products that nobody reads do not disturb those that reuse their memory") {
  FOR_EACH_BACKEND;
  auto const modules = R"(
      unread = {type = 'Add', input = 'source', amount = 1000}
      first = {type = 'Add', input = 'source'}
      unread_too = {type = 'Widen', input = 'first'}
      second = {type = 'Add', input = 'first'}
      unread_last = {type = 'Add', input = 'second', amount = 1000})" +
                       collect("second");
  CHECK((test::run(modules, values({1000, std::vector(200, 1.0)}), {backend, 5, 8}).events ==
         values({1000, std::vector(200, 3.0)})));
}

TEST_CASE("host modules fit between device modules, and missing optional columns take their fallback") {
  FOR_EACH_BACKEND;
  std::string const modules = R"(
      weighed = {type = 'Weigh', input = 'host.reversed'}
      host = {type = 'ReverseOnHost', input = 'added'}
      added = {type = 'Add', input = 'source'})";
  auto const input = values({{1, 2, 3}, {}, {9}});
  CHECK(test::run(modules + collect("weighed"), input, {backend}).events == values({{12, 9, 6}, {}, {30}}));
  CHECK(test::run(modules + collect("host.factors"), input, {backend}).events == values({{3, 3, 3}, {}, {3}}));
}

TEST_CASE("a size on the device follows its product through later modules to the host") {
  FOR_EACH_BACKEND;
  auto const modules = R"(
      even = {type = 'KeepEven', input = 'source'}
      weighed = {type = 'Weigh', input = 'even'}
      added = {type = 'Add', input = 'weighed'})" +
                       collect("added");
  CHECK(test::run(modules, values({{1, 2, 3, 4}, {}, {1}, {6, 8, 0}}), {backend, GENERATE(1, 4)}).events ==
        values({{7, 13}, {}, {}, {19, 25, 1}}));
}

TEST_CASE("one row more than the capacity is an error that names the product and the event") {
  FOR_EACH_BACKEND;
  auto const modules = R"(
      even = {type = 'KeepEven', input = 'source', capacity = 3}
      added = {type = 'Add', input = 'even'})" +
                       collect("added");
  auto input = values({16, {2, 4, 5, 6}});
  CHECK(test::run(modules, input, {backend, 16}).events == values({16, {3, 5, 7}}));
  input[11]["value"].push_back(8);
  CHECK_THROWS_WITH(test::run(modules, input, {backend, 16}),
                    "module 'even', event 11: product 'numbers' needs 4 rows but holds 3");
}

TEST_CASE("co_await brings results to the host, with one wait for the whole batch") {
  FOR_EACH_BACKEND;
  int const batch = GENERATE(1, 4);
  auto const outcome = test::run("sum = {type = 'RepeatSum', input = 'source'}" + collect("sum"),
                                 values({{1, 2}, {}, {1, 1}, {-4, 5}}), {backend, batch});
  CHECK(outcome.events == values({{2, 2, 2}, {}, {0, 0}, {5}}));
  CHECK(test::live_coroutines == 0);
  // The sums, the fill after one round trip, and the fill after two.
  if (backend != Backend::cpu && batch == 4) CHECK(outcome.report.counts.launches_issued == 3);
}

TEST_CASE("co_await reads a span as long as its size on the device") {
  FOR_EACH_BACKEND;
  auto const modules = R"(
      even = {type = 'KeepEven', input = 'source'}
      added = {type = 'Add', input = 'even'}
      sum = {type = 'RepeatSum', input = 'added'})" +
                       collect("sum");
  CHECK(test::run(modules, values({{0, 7, 0, 2, 9}, {1}}), {backend}).events == values({{3, 3, 3, 3, 3}, {}}));
}

TEST_CASE("a module's local vector arrives whole after the module has returned") {
  FOR_EACH_BACKEND;
  CHECK(test::run("count = {type = 'UploadCount', input = 'source'}" + collect("count"),
                  values({{0, 0}, {0}, {0, 0, 0}, {0}}), {backend})
            .events == values({{0, 1}, {1}, {2, 3, 4}, {3}}));
}
