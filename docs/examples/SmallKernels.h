#pragma once

#include "DataFormats/Array/interface/DeviceMdSpan.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/ScatterAdd.h"

// Each takes a module's context or a queue.
namespace small_kernels {
  using namespace sluice;
  using In = DeviceSpan<float const>;
  using Out = DeviceSpan<float>;

  // clang-format off
  inline void axpy(Launcher& ctx, float a, In x, Out y) {
    ctx.launch(y.size(), SLUICE_LAMBDA((a, x, y), (Index i) { y[i] += a * x[i]; }));
  }

  inline void dot(Launcher& ctx, In x, In y, Out result) {
    reduce(ctx, x.size(), SLUICE_LAMBDA((x, y), (Index i) { return x[i] * y[i]; }), result);
  }

  inline void y_a_x(Launcher& ctx, In y, In cells, In x, Out result) {
    auto a = mdspan(cells, y.size(), capacity_of(x));
    auto terms = ctx.scratch<float>(y.size());
    ctx.launch_teams(y.size(), SLUICE_LAMBDA((y, a, x, terms), (Team<> team) {
      Index const row = team.index();
      float const sum = team.sum(x.size(), [&](Index column) { return a(row, column) * x[column]; });
      team.once([&] { terms[row] = y[row] * sum; });
    }));
    reduce(ctx, terms, result);
  }

  inline void jacobi(Launcher& ctx, Index n, In before, Out after, Out residual) {
    auto u = mdspan(before, n, n);
    auto next = mdspan(after, n, n);
    reduce(ctx, Index2{n - 2, n - 2}, SLUICE_LAMBDA((u, next), (Index2 at) {
      Index const i = at.y + 1, j = at.x + 1;
      float const mean = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4;
      float const change = mean - u(i, j);
      next(i, j) = mean;
      return change * change;
    }), residual);
  }

  inline void least(Launcher& ctx, In x, DeviceSpan<Located<float>> result) {
    reduce(ctx, x.size(), SLUICE_LAMBDA((x), (Index i) { return x[i]; }), into(result, ArgMin()));
  }

  inline void deposit(Launcher& ctx, DeviceSpan<Index const> cell, In energy, Out energy_by_cell) {
    scatter_add(ctx, cell, energy, energy_by_cell);
  }
  // clang-format on
}  // namespace small_kernels
