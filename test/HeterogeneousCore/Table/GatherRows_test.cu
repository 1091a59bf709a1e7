#include <algorithm>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  // More columns than one launch takes.
  SLUICE_TABLE(Wide, (bool, a), (std::int16_t, b), (Links, links), (double, c), (Scalar<float>, total), (int, d),
               (int, e), (int, f), (int, g), (int, h), (int, i), (int, j), (int, k), (int, l), (int, m), (int, n),
               (int, o), (int, p), (float, last));

  struct Gather : Producer {
    Input<Wide> in{this, "in", "Rows"};
    Input<Index[]> indices{this, "indices", "Those to take"};
    Output<Wide> out{this, "out"};
    bool size_is_on_device = false;
    Index rows = 5;
    Index links = 9;

    void produce(ScopedContext& ctx) const override {
      auto chosen = ctx.get(indices);
      if (!size_is_on_device)
        return gather_rows(ctx, chosen, ctx.get(in), ctx.make(out, min(rows, chosen.capacity()), links));
      auto const count = ctx.scalar<Index>();
      ctx.fill(count, chosen.capacity());
      auto const room = ctx.scratch<Index>(size_on_device(count, 8));
      ctx.copy(room.subspan(0, chosen.capacity()), chosen);
      gather_rows(ctx, room, ctx.get(in), ctx.make(out, size_on_device(count, rows), links));
    }
  };

  /// Row `r` has `r` links, which are all `r`.
  void give_rows(Harness& harness, std::vector<Index> const& indices) {
    auto const in = harness.make<Wide>("in", 4, 6);
    *in.total = 2.5F;
    in.links.offsets[0] = 0;
    for (Index row = 0; row < 4; ++row) {
      in.a[row] = row % 2 == 1;
      in.b[row] = static_cast<std::int16_t>(-300 * row);
      in.c[row] = 0.1 * row;
      in.p[row] = row;
      in.last[row] = static_cast<float>(row);
      in.links.offsets[row + 1] = in.links.offsets[row] + row;
      std::ranges::fill(in.links[row], row);
    }
    std::ranges::copy(indices, harness.make<Index[]>("indices", static_cast<Index>(indices.size())).begin());
  }
}  // namespace

TEST_CASE("gather_rows takes whole rows, with their links and the table's scalars") {
  FOR_EACH_BACKEND;
  auto const indices = GENERATE(std::vector<Index>{}, std::vector<Index>{3, 0, 3, 2});
  auto const gather = std::make_shared<Gather>();
  gather->size_is_on_device = GENERATE(false, true);
  Harness harness(gather);
  give_rows(harness, indices);
  harness.run(backend);
  auto const out = harness.get<Wide>("out");
  REQUIRE(out.size() == std::ssize(indices));
  CHECK(*out.total == 2.5F);
  CHECK(out.links.offsets[0] == 0);
  for (Index row = 0; row < out.size(); ++row) {
    Index const from = indices[row];
    CHECK(out.a[row] == (from % 2 == 1));
    CHECK(out.b[row] == -300 * from);
    CHECK(out.c[row] == 0.1 * from);
    CHECK(out.p[row] == from);
    CHECK(out.last[row] == from);
    CHECK(std::vector(out.links[row].begin(), out.links[row].end()) == std::vector(from, from));
  }
}

TEST_CASE("gather_rows refuses more rows or links than there is room for", "[failing-check]") {
  FOR_EACH_BACKEND;
  auto const gather = std::make_shared<Gather>();
  gather->size_is_on_device = GENERATE(false, true);
  bool const has_too_many_links = GENERATE(false, true);
  Harness harness(gather);
  give_rows(harness, has_too_many_links ? std::vector{3, 3, 3, 1} : std::vector(6, 0));
  CHECK_THROWS_WITH(harness.run(backend),
                    mentions(has_too_many_links ? "10 links" : "6") && mentions(has_too_many_links ? "room" : "5"));
}
