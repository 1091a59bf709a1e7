// The commands, kernels, algorithms, arrays and math that the manual describes in its tables.

#pragma once

#include <cmath>
#include <fstream>

#include "DataFormats/Array/interface/ArrayCopy.h"
#include "DataFormats/Math/interface/Cholesky.h"
#include "DataFormats/Math/interface/FastAngle.h"
#include "Expect.h"
#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Jit/interface/JitKernel.h"
#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "HeterogeneousCore/Kernel/interface/Hyperbolic.h"
#include "HeterogeneousCore/Kernel/interface/Power.h"
#include "HeterogeneousCore/Kernel/interface/Trigonometry.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "HeterogeneousCore/Launch/interface/DeviceValue.h"
#include "HeterogeneousCore/Launch/interface/Histogram.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"

namespace user {
  SLUICE_KERNEL void number_points(Index2 at, int* out) { out[3 * at.y + at.x] = 10 * at.y + at.x; }

  SLUICE_KERNEL void double_strip(Strip strip, View<int const> in, View<int> out) {
    int doubled[Strip::width];
    Strip::for_each_slot([&](Index slot) { doubled[slot] = 2 * in[strip[slot]]; });
    for (Index slot = 0; slot < strip.size(); ++slot) out[strip[slot]] = doubled[slot];
  }

  SLUICE_KERNEL void scan_in_team(Team<> team, View<int> values) {
    team.exclusive_scan(values.size(), [&](Index i) { return values[i]; }, [&](Index i, int sum) { values[i] = sum; });
  }

  SLUICE_KERNEL void use_atomics(Index i, View<int> out) {
    sluice::atomic_add(out[0], i);
    sluice::atomic_min(out[1], i);
    sluice::atomic_max(out[2], i);
    sluice::atomic_compare_exchange(out[3], 1, 7);
    sluice::atomic_store(out[4], sluice::atomic_load(out[5]) + 1);
  }

  SLUICE_KERNEL void refuse(Index i, Check check) { check.require(i < 1, i); }

  inline void commands(Device device) {
    Queue queue(device);
    auto const a = queue.make<int>(6);
    auto const b = queue.make<int>(6);
    queue.launch<number_points>({3, 2}, a);
    queue.launch<double_strip>(a.size(), a, b);
    EXPECT(queue.read(b) == Ints{0, 2, 4, 20, 22, 24});
    queue.launch_teams<scan_in_team>(1, b);
    EXPECT(queue.read(b) == Ints{0, 0, 2, 6, 26, 48});
    queue.fill(a, 1);
    queue.launch<use_atomics>(4, a);
    queue.copy(b, DeviceSpan<int>(a.device_pointer(), 6));

    Queue other(Stream{device});
    auto const pinned = other.make_pinned<int>(6);
    other.wait_for(queue.record());
    other.copy(pinned, b);
    other.wait();
    EXPECT(Ints(pinned.begin(), pinned.end()) == Ints{7, 0, 3, 7, 2, 1});

    EXPECT(throws<Error>([&] {
      queue.with_scratch([&] { queue.launch<refuse>(2, queue.check("{} is too large")); });
      queue.wait();
    }));
  }

  struct IsOdd {
    SLUICE_KERNEL bool operator()(int value) const { return value % 2 == 1; }
  };

  inline void algorithms(Device device) {
    Queue queue(device);
    auto const in = uploaded(queue, Ints{3, 0, 1, 0});
    auto const out = queue.make<int>(4);
    auto const more = queue.make<int>(4);
    auto const five = queue.make<int>(5);
    queue.with_scratch([&] {
      auto const one = queue.scalar<int>();
      exclusive_scan(queue, in, out, one);
      inclusive_scan(queue, in, more);
      queue.copy(five.subspan(0, 1), one);
      reduce(queue, in, five.subspan(1, 1), 0, Sum{});
      reduce(queue, in, five.subspan(2, 1), 9, Min{});
      reduce(queue, in, five.subspan(3, 1), 0, Max{});
      reduce(queue, select(queue, in, IsOdd{}, queue.scratch<int>(4), queue.scalar<Index>()), five.subspan(4, 1));
    });
    EXPECT(queue.read(out) == Ints{0, 3, 3, 4} && queue.read(more) == Ints{3, 3, 4, 4});
    EXPECT(queue.read(five) == Ints{4, 4, 0, 3, 4});

    sort(queue, in, out, Greater{});
    EXPECT(queue.read(out) == Ints{3, 1, 0, 0});
    sort_by_key(queue, in, uploaded(queue, Ints{5, 6, 7, 8}), out, more, Less{});
    EXPECT(queue.read(out) == Ints{0, 0, 1, 3} && queue.read(more) == Ints{6, 8, 7, 5});
    sort_indices(queue, in, out);
    gather(queue, out, in, more);
    EXPECT(queue.read(out) == Ints{1, 3, 2, 0} && queue.read(more) == Ints{0, 0, 1, 3});

    auto const flags = uploaded(queue, Ints{0, 1, 1, 0});
    DeviceValue<Index> count(queue);
    EXPECT(queue.read(select(queue, in, flags, out, count)) == Ints{0, 1});
    EXPECT(queue.read(select_indices(queue, flags, out, count)) == Ints{1, 2} && count.get(queue) == 2);

    histogram(queue, in, out);
    EXPECT(queue.read(out) == Ints{2, 1, 0, 1});
    histogram(queue, uploaded(queue, std::vector{0.0F, 2.5F, 2.9F, 4.0F}), 0, 4, out);
    EXPECT(queue.read(out) == Ints{1, 0, 2, 0});
    associate(queue, in, five, out);
    EXPECT(queue.read(five) == Ints{0, 2, 3, 3, 4} && queue.read(out) == Ints{1, 3, 2, 0});
  }

  SLUICE_KERNEL void flatten(Index i, ArrayView<int const> in, View<int> out) { out[i] = in.flat(i); }

  SLUICE_KERNEL void use_view(Index, ArrayView<int const> in, View<int> out) {
    out[0] = in.transpose()(2, 1);
    out[1] = in.select(0, 1).slice(0, 2, 2, -1)(1);
    out[2] = in.reshape({4}).ok() ? 1 : 0;
  }

  inline void arrays(Device device) {
    Queue queue(device);
    auto const cells = uploaded(queue, Ints{0, 1, 2, 3, 4, 5});
    auto const out = queue.make<int>(6);
    DeviceArray<int> const array(cells, {2, 3});
    auto const elements = [&](DeviceArray<int> const& some) {
      auto const size = static_cast<Index>(some.size());
      queue.launch<flatten>(size, some, out);
      return queue.read(out.subspan(0, size));
    };
    EXPECT(array.shape()[1] == 3 && array.reshape({-1, 2}).shape()[0] == 3 && array.ravel().shape()[0] == 6);
    EXPECT(elements(array.slice(1, 2, 2, -2)) == Ints{2, 0, 5, 3});
    EXPECT(elements(array.transpose({1, 0})) == Ints{0, 3, 1, 4, 2, 5});
    EXPECT(elements(array.select(0, 1).broadcast_to({2, 3})) == Ints{3, 4, 5, 3, 4, 5});
    EXPECT(throws<ShapeError>([&] { array.transpose().ravel(); }));
    queue.launch<use_view>(1, array, out);
    EXPECT(queue.read(out.subspan(0, 3)) == Ints{5, 4, 0});
    queue.with_scratch([&] {
      auto const flat = ravel(queue, array.transpose(), Order::c, CopyMode::if_needed);
      auto const copy = reshape(queue, flat, {3, 2}, Order::c, CopyMode::always);
      copy_array(queue, DeviceArray<int>(out, {6}), reshape(queue, copy, {6}, Order::c, CopyMode::never));
    });
    EXPECT(queue.read(out) == Ints{0, 3, 1, 4, 2, 5});
  }

  inline void math(Device) {
    auto const near = [](double found, double wanted, double error = 1e-14) {
      return std::abs(found - wanted) < error;
    };
#define EXPECT_LIKE_STD(call) EXPECT(near(sluice::call, std::call))
    EXPECT_LIKE_STD(exp(0.5));
    EXPECT_LIKE_STD(log(0.5));
    EXPECT_LIKE_STD(log1p(0.5));
    EXPECT_LIKE_STD(asinh(0.5));
    EXPECT_LIKE_STD(pow(0.5, 1.5));
    EXPECT_LIKE_STD(hypot(0.5, 1.5));
    EXPECT_LIKE_STD(log2(0.3));
    EXPECT_LIKE_STD(log10(0.5));
    EXPECT_LIKE_STD(cosh(0.5));
    EXPECT_LIKE_STD(expm1(0.5));
    EXPECT_LIKE_STD(sinh(0.5));
    EXPECT_LIKE_STD(tanh(0.5));
    EXPECT_LIKE_STD(sin(0.5));
    EXPECT_LIKE_STD(cos(0.5));
    EXPECT_LIKE_STD(tan(0.5));
    EXPECT_LIKE_STD(atan(0.5));
    EXPECT_LIKE_STD(atan2(0.5, -1.5));
    EXPECT_LIKE_STD(asin(0.5));
    EXPECT_LIKE_STD(acos(0.5));
    EXPECT_LIKE_STD(min(1, 2));
    EXPECT_LIKE_STD(max(1, 2));
    EXPECT_LIKE_STD(abs(-0.5F));
    EXPECT_LIKE_STD(sqrt(0.5F));
    EXPECT_LIKE_STD(floor(-0.5F));
    EXPECT_LIKE_STD(fmod(5.5F, 2.0F));
    EXPECT_LIKE_STD(copysign(0.5F, -1.0F));
    auto const [sine, cosine] = sluice::sin_cos(0.5);
    EXPECT(near(sine, std::sin(0.5)) && near(cosine, std::cos(0.5)));
    EXPECT(sluice::divide_up(7, 2) == 4 && sluice::bit_cast<std::uint32_t>(1.0F) == 0x3f800000);
    EXPECT(sluice::saturating_cast<std::int32_t>(1e20F) == INT32_MAX);
    EXPECT(sluice::popcount(12U) == 2 && sluice::countr_zero(8U) == 3);

    EXPECT(near(fast_atan2<7>(1, 2), std::atan2(1, 2), 9.2e-5));
    EXPECT(std::abs(Angle16::of(1, 0).steps - 16384) <= 1);
    EXPECT(near((Angle16::from_radians(-3) - Angle16::from_radians(3)).radians(), 0.2832, 1e-3));

    SymmetricMatrix<double, 2> matrix{};
    matrix(0, 0) = 2;
    matrix(1, 0) = matrix(1, 1) = 1;
    Cholesky const factors(matrix);
    EXPECT(factors.ok() && near(factors.inverse()(0, 1), -1) && near(factors.solve({4, 3})[1], 2));
  }

  inline void jit(Device device) {
    Queue queue(device);
    JitSignature const signature{{{"x", ColumnType::int32}}, {{"step", ColumnType::int32}}, {{"y", ColumnType::int32}}};
    std::string const code =
        "SLUICE_KERNEL void add(Index i, View<int const> x, int step, View<int> y) { y[i] = x[i] + step; }";
    std::ofstream("add.cuh") << code;
    auto const x = uploaded(queue, Ints{1, 2});
    auto const y = queue.make<int>(2);
    auto const kernel = JitKernel::from_source(code, "add", signature);
    kernel.compile(device.backend());
    kernel.load(device);
    kernel.launch(queue, x.size(), x, 5, y);
    EXPECT(queue.read(y) == Ints{6, 7});
    EXPECT(JitKernel::from_file("add.cuh", "add", signature).signature().outputs.size() == 1);
    EXPECT(jit_cache::status().programs > 0);
  }
}  // namespace user
