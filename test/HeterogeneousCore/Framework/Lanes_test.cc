#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  constexpr int threads = 2;
  constexpr int usual_lanes = threads + 4;

  /// On emulated a batch is not ready when it is first asked, so a job fills all the lanes that it may have.
  int lanes_at_end(int batches, std::map<std::string, std::int64_t> const& settings = {}) {
    Bench bench(counting(batches), Backend::emulated, 1, threads);
    for (auto const& [key, value] : settings) bench.set(key, value);
    bench.add<Lambda>("copy", {{"input", "source"}}, [](ScopedContext& ctx, Lambda const& self) { self.pass_on(ctx); });
    auto const& found = bench.collect("copy");
    auto const report = bench.run();
    CHECK(std::ssize(found) == batches);
    return report.execution.lanes;
  }
}  // namespace

TEST_CASE("a long job that holds little memory takes spare lanes, and no other does") {
  CHECK(lanes_at_end(1000) == usual_lanes + 1);
  CHECK(lanes_at_end(50) == usual_lanes);
  CHECK(lanes_at_end(1000, {{"lanes", usual_lanes}}) == usual_lanes);
  CHECK(lanes_at_end(1000, {{"reserve_device_bytes", 64 << 20}, {"memory_limit", 100 << 20}}) == usual_lanes);
}
