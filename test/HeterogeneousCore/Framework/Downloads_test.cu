#include <algorithm>

#include "test/support/Pipelines.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  constexpr Index capacity = 100'003;
  constexpr std::uint8_t mark = 201;

  SLUICE_TABLE(Marked, (std::uint8_t, byte), (Links, links));

  SLUICE_KERNEL void mark_row(Index i, std::uint8_t* bytes, Links::View links) {
    bytes[i] = mark;
    links.offsets[i + 1] = i + 1;
    links.targets[i] = mark;
    if (i == 0) links.offsets[0] = 0;
  }

  /// Writes its whole capacity, but has only as many rows as the event's value says.
  struct Mark : Producer {
    Input<Numbers> input{this, "input", "The size"};
    Output<Marked> output{this, "marked"};

    void produce(ScopedContext& ctx) const override {
      auto const out = ctx.make(output, size_on_device(ctx.get(input).value, capacity), capacity);
      ctx.launch<mark_row>(capacity, out.byte, out.links);
    }
  };

  /// Counts the marks that have reached the host, in the rows or with `looks_past_size` in all the room.
  struct CountMarks : Producer {
    explicit CountMarks(bool past_size) : looks_past_size(past_size) {}

    void produce(ScopedContext& ctx) const override {
      auto const read = co_await ctx.read(ctx.get(on_device).byte);
      auto const in = ctx.get(on_host);
      auto const count = [&](auto const* cells) {
        return static_cast<int>(std::count(cells, cells + (looks_past_size ? capacity : in.size()), mark));
      };
      Rows const counts{count(in.byte.data()), count(in.links.targets.data()), count(read.data()),
                        in.links.offsets[in.size()]};
      std::ranges::copy(counts, ctx.make(output, 4).value.begin());
    }

    HostInput<Marked> on_host{this, "on_host", "Marks"};
    Input<Marked> on_device{this, "on_device", "The same"};
    HostOutput<Numbers> output{this, "numbers"};
    bool looks_past_size;
  };
}  // namespace

TEST_CASE("a download moves the rows and links that there are, and no others") {
  FOR_EACH_BACKEND;
  std::vector<InputEvent> const events{{{0}}, {{1}}, {{37}}, {{capacity - 1}}, {{capacity}}};
  Bench bench(events, backend);
  bench.add<Mark>("mark", {{"input", "source"}});
  // Only there is the rest known to be poison.
  bench.add<CountMarks>("count", {{"on_host", "mark"}, {"on_device", "mark"}}, backend == Backend::emulated);
  auto const& counts = bench.collect("count");
  bench.run();
  for (std::size_t i = 0; i < events.size(); ++i) CHECK(counts.at(i) == Rows(4, events[i].rows[0]));
}
