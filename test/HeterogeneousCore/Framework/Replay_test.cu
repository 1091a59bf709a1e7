#include <random>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  SLUICE_KERNEL void add(Index i, int const* in, int amount, int* out) { out[i] = in[i] + amount; }
  SLUICE_KERNEL void triple(Index i, int* values) { values[i] *= 3; }

  /// Its arguments differ from event to event, and now and then so do its kernels.
  struct Vary : Step {
    static int amount(std::uint64_t event) { return static_cast<int>(event / 7 % 5); }
    static bool triples(std::uint64_t event) { return event % 11 < 8; }

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      auto const out = ctx.make(output, in.size());
      ctx.launch<add>(in.size(), in.value, amount(ctx.event().number), out.value);
      if (triples(ctx.event().number)) ctx.launch<triple>(in.size(), out.value);
    }
  };
}  // namespace

TEST_CASE("kernels that come again are replayed, each time with their own arguments") {
  FOR_EACH_OF(asynchronous_backends());
  constexpr int steps = 3;
  auto const batch = GENERATE(1, 3);
  auto const sizes_differ = GENERATE(false, true);
  std::minstd_rand dice(1);
  std::vector<InputEvent> events;
  RowsByEvent expected;
  for (std::uint64_t event = 0; event < 600; ++event) {
    Rows rows(sizes_differ ? dice() % 600 : 5, static_cast<int>(event));
    events.push_back({rows});
    for (int step = 0; step < steps; ++step) {
      for (int& value : rows) value = (value + Vary::amount(event)) * (Vary::triples(event) ? 3 : 1);
    }
    expected[event] = rows;
  }

  Bench bench(events, backend, batch);
  bench.set("lanes", 2);
  std::string last = "source";
  for (int step = 0; step < steps; ++step) {
    auto const name = "step" + std::to_string(step);
    bench.add<Vary>(name, {{"input", std::exchange(last, name)}});
  }
  auto const& found = bench.collect(last);
  auto const counts = bench.run().counts;
  CHECK((found == expected));
  CHECK((counts.launches_replayed > counts.launches_issued / 3) == capabilities_of(backend).has_graphs);
  CHECK(counts.launches_replayed < counts.launches_issued);
}

TEST_CASE("a tiny copy that leaves its block is still found on emulated") {
  Queue queue{Device(Backend::emulated)};
  DeviceBuffer<int> const block(64, std::make_shared<DirectResource>(queue.device()), queue.stream());
  Bench bench({{Rows(100, 1)}}, Backend::emulated);
  bench.add<Lambda>("overrun", {{"input", "source"}}, [&](ScopedContext& ctx, Lambda const& self) {
    ctx.copy(DeviceSpan(block.device_pointer(), 100), ctx.get(self.input).value);
    ctx.make(self.output, 0);
  });
  bench.collect("overrun");
  CHECK_THROWS_WITH(bench.run(), mentions("past the end of its block"));
}
