#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "DataFormats/Array/interface/Array.h"
#include "DataFormats/Array/interface/ArrayCopy.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  /// The first three are views of a 4 by 6 array, and the others would need a copy or make no sense.
  SLUICE_KERNEL void reshape_inside(Index, ArrayView<int const> table, int* out) {
    out[0] = table.slice(1, 0, 3, 2).reshape({-1})(7);
    out[1] = table.transpose().reshape({2, 12}, Order::fortran)(1, 5);
    out[2] = table.select(0, 3).broadcast_to({2, 6}).slice(1, 5, 6, -1).flat(7);
    out[3] = table.slice(1, 0, 3).reshape({12}).ok() ? 1 : 0;
    out[4] = table.transpose().ravel().select(0, 0).ok() ? 1 : 0;
    out[5] = static_cast<int>(table.reshape({5, -1}).size());
  }

  struct Flip : Producer {
    Input<Array<float>> image{this, "image", "Two axes"};
    Output<Array<float>> flipped{this, "flipped"};

    void produce(ScopedContext& ctx) const override {
      auto const& in = ctx.get(image);
      auto const rows = in.shape()[0];
      copy_array(ctx, make_array(ctx, flipped, in.shape(), Order::fortran), in.slice(0, rows - 1, rows, -1));
    }
  };

  DeviceBuffer<int> counting(Queue& queue, int count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    auto buffer = queue.make<int>(count);
    queue.upload(buffer, values);
    return buffer;
  }
}  // namespace

TEST_CASE("a kernel reshapes a view, and learns when that cannot be done", "[array]") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const cells = counting(queue, 24);
  auto const out = queue.make<int>(6);
  queue.launch<reshape_inside>(1, DeviceArray<int>(cells, {4, -1}), out);
  CHECK(queue.read(out) == std::vector{14, 11, 22, 0, 0, 0});
}

TEST_CASE("reshape copies only when it must or is told to, and merges across events", "[array]") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const cells = counting(queue, 6);
  auto const out = queue.make<int>(12);
  DeviceArray<int> const table(cells, {2, 3});
  queue.batch(2, [&](Index event) {
    CHECK(reshape(queue, table, {3, 2}).base() == table.base());
    CHECK(reshape(queue, table, {3, 2}, Order::c, CopyMode::always).base() != table.base());
    copy_array(queue, DeviceArray<int>(out, {2, 6}).select(0, event),
               event == 0 ? ravel(queue, table, Order::fortran) : reshape(queue, table.slice(0, 1, 2, -1), {-1}));
  });
  CHECK(queue.read(out) == std::vector{0, 3, 1, 4, 2, 5, 3, 4, 5, 0, 1, 2});
  if (backend != Backend::cpu) CHECK(queue.counts().launches_issued == 3);
  CHECK_THROWS_WITH(reshape(queue, table.transpose(), {6}, Order::c, CopyMode::never), mentions("(3, 2) needs a copy"));
  CHECK_THROWS_WITH(reshape(queue, table, {4}), mentions("cannot be reshaped to (4,)"));
  CHECK_THROWS_AS(table.slice(1, 1, 3), ShapeError);
  CHECK_THROWS_AS(table.transpose({0, 0}), ShapeError);
  CHECK_THROWS_WITH(table.reshape({1, 1, 1, 1, 1, 2, 3}), mentions("more than 6 axes"));
}

TEST_CASE("places beyond 32 bits are worked out in 64", "[array]") {
  auto const layout = ArrayLayout<>::contiguous({3, 1 << 30}).transpose();
  CHECK(layout.slice(1, 0, 1).fits_32_bits());
  CHECK(!layout.slice(0, 0, 1).fits_32_bits());
  CHECK(layout.place_of(layout.size() - 2) == (std::int64_t{1} << 31) - 1);
}

TEST_CASE("an array is a product, and keeps its order between host and device", "[array]") {
  FOR_EACH_BACKEND;
  int const rows = GENERATE(0, 3);
  Harness harness(std::make_shared<Flip>());
  auto const image = harness.make<Array<float>>("image", Axes<>{rows, 2})->view();
  for (int i = 0; i < image.size(); ++i) image.flat(i) = static_cast<float>(i);
  harness.run(backend);
  auto const flipped = harness.get<Array<float>>("flipped").view();
  REQUIRE(std::ranges::equal(flipped.shape(), std::vector{rows, 2}));
  CHECK(flipped.layout().is_contiguous(Order::fortran));
  for (int i = 0; i < flipped.size(); ++i) CHECK(flipped.flat(i) == image(rows - 1 - i / 2, i % 2));
}
