#include <numeric>

#include "DataFormats/Array/interface/DeviceMdSpan.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Pipelines.h"

namespace md_view_test {
  using namespace sluice;
  using namespace sluice::test;

  using Triples = Extents<dynamic_extent, 3>;

  SLUICE_KERNEL void pick(Index, MdView<int const, Dims<3>> right, MdView<int const, Dims<3>, Order::fortran> left,
                          View<int const> cells, int* out) {
    out[0] = right(1, 1, 2);
    out[1] = left(1, 1, 2);
    out[2] = right.row(1).rows(1, 2).row(1)[3];
    out[3] = left.columns(1, 3).column(1).column(2)[1];
    out[4] = mdspan<Triples>(cells, 8)(2, 1);
    out[5] = mdspan<Order::fortran>(cells.data(), 4, 6)(2, 1);
    out[6] = right.rows(1, 1).size() * 10 + left.extent(2);
  }

  SLUICE_KERNEL void read_at(Index, MdView<int const, Dims<2>> md, ArrayView<int const> array, int way, int i, int j,
                             int* out) {
    if (way == 0) *out = md(i, j);
    if (way == 1) *out = md.row(i)[j];
    if (way == 2) *out = array(i, j);
    if (way == 3) *out = array.transpose()(j, i);
    if (way == 4) *out = array.flat(j);
  }

  SLUICE_KERNEL void count_rows(Index, View<int const> in, int extra, Index* count) { *count = in.size() / 2 + extra; }

  SLUICE_KERNEL void multiply(Index i, View<int const> in, MdView<int, Triples> out) {
    for (Index j = 0; j < out.extent(1); ++j) out(i, j) = in[i] * (j + 1);
  }

  SLUICE_KERNEL void add_all(Index i, MdView<int const, Triples> in, View<int> out) {
    out[i] = 0;
    for (Index row = 0; row < in.extent(0); ++row) out[i] += in(row, i % 3);
  }

  /// Row `i` becomes the sum of the event's first `size / 2 + extra` rows, times `i % 3 + 1`.
  Lambda::Body add_first_rows(int extra) {
    return [extra](ScopedContext& ctx, Lambda const& module) {
      auto const in = ctx.get(module.input).value;
      auto const count = ctx.scalar<Index>();
      auto const cells = ctx.scratch<int>(capacity_of(in) * 3);
      ctx.launch<count_rows>(1, in, extra, count);
      ctx.launch<multiply>(in.size(), in, mdspan<Triples>(cells, in.size()));
      ctx.launch<add_all>(in.size(), mdspan<Triples>(cells, size_on_device(count, capacity_of(in))),
                          ctx.make(module.output, in.size()).value);
    };
  }

  DeviceBuffer<int> numbered_cells(Queue& queue) {
    std::vector<int> values(24);
    std::iota(values.begin(), values.end(), 0);
    auto cells = queue.make<int>(24);
    queue.upload(cells, values);
    return cells;
  }

  TEST_CASE("an mdspan finds its elements in either order, whole or in slices", "[array]") {
    FOR_EACH_BACKEND;
    Queue queue{Device(backend)};
    auto const cells = numbered_cells(queue);
    auto const out = queue.make<int>(7);
    queue.launch<pick>(1, mdspan(cells, 2, 3, 4), mdspan<Order::fortran>(cells, 2, 3, 4), cells, out);
    CHECK(queue.read(out) == std::vector{18, 15, 23, 17, 7, 6, 124});
    CHECK(mdspan<Extents<4, 5>>(cells).span().capacity() == 20);
    CHECK_THROWS_WITH(mdspan(cells, 5, 5), mentions("need 25 elements, but its span holds 24"));
    CHECK_THROWS_AS(mdspan(cells, -2, -3), ShapeError);
    CHECK_THROWS_AS(mdspan(cells, 1, std::int64_t{1} << 32), ShapeError);
    CHECK_THROWS_WITH(mdspan(cells, 2, size_on_device(out, 3)), mentions("only the slowest"));
  }

  TEST_CASE("an mdspan has each event's lengths, recorded once or for each event", "[array]") {
    FOR_EACH_BACKEND;
    std::string const recording = GENERATE("auto", "per_event");
    int const extra = GENERATE(0, 1);
    Bench bench({{{1, 2, 3, 4}}, {}, {{5}}, {{6, 7}}}, backend);
    bench.set("recording", recording).set("on_error", "skip");
    bench.add<Lambda>("tested", {{"input", "source"}}, add_first_rows(2 * extra));
    auto const& rows = bench.collect("tested");
    auto const report = bench.run();
    CHECK(module_named(report, "tested").recording() == (recording == "auto" ? "once per batch" : "per event"));
    if (extra == 0) {
      CHECK(rows == RowsByEvent{{0, {3, 6, 9, 3}}, {1, {}}, {2, {0}}, {3, {6, 12}}});
    } else {
      // A length past its capacity fails the event.
      CHECK(rows.at(0) == Rows{10, 20, 30, 10});
      CHECK(rows.count(2) + rows.count(3) == 0);
    }
  }

  TEST_CASE("checked arrays refuse an index past its axis, even if the element exists", "[array]") {
    auto const read = [](int way, int i, int j) {
      EmulatedOptions const clears_faults({});
      Queue queue{Device(Backend::emulated)};
      auto const cells = numbered_cells(queue);
      auto const out = queue.make<int>(1);
      queue.launch<read_at>(1, mdspan(cells, 4, 6), DeviceArray<int>(cells, {4, 6}), way, i, j, out);
      return queue.read(out)[0];
    };
    int const way = GENERATE(0, 1, 2, 3);
    CAPTURE(way);
    CHECK(read(way, 3, 5) == 23);
    CHECK_THROWS_WITH(read(way, 0, 6), mentions("index 6"));
    CHECK_THROWS_WITH(read(way, 1, -1), mentions("index -1"));
    CHECK_THROWS_WITH(read(way, 4, 0), mentions("index 4"));
    CHECK_THROWS_WITH(read(4, 0, 24), mentions("index 24"));
  }
}  // namespace md_view_test
