#include "DataFormats/Math/interface/Matrix.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"
#include "test/support/Pipelines.h"

namespace matrix_column_test {
  using namespace sluice;
  using namespace sluice::test;

  using Pair = Vector<float, 2>;
  SLUICE_TABLE(Fits, (int, id), (Vector<float, 2>, state), (SymmetricMatrix<double, 2>, cov),
               (Matrix<float, 2, 3>, jacobian), (float, weight, 1));
  SLUICE_TABLE(Shifts, (Pair, shift, 0.5));
  SLUICE_TABLE(TwoCells, (float, jacobian_1_0), (double, cov_1_0));

  template <class Column>
  concept CanWriteRow = requires(Column column) { column[0] = Pair{}; };
  template <class Column>
  concept CanWriteCell = requires(Column column) { column[0][0] = 1; };
  template <class Column>
  concept CanWriteCopy = requires(Column column) { column[0].cells[0] = 1; };
  static_assert(CanWriteRow<MatrixColumn<Pair>> && CanWriteCell<MatrixColumn<Pair>>);
  static_assert(!CanWriteRow<MatrixColumn<Pair const>> && !CanWriteCell<MatrixColumn<Pair const>>);
  static_assert(!CanWriteCopy<MatrixColumn<Pair>>);

  SLUICE_KERNEL void make_fit(Index i, View<int const> in, Fits::View out, View<Index> reversed) {
    auto const x = static_cast<float>(in[i]);
    reversed[i] = in.size() - 1 - i;
    out.id[i] = in[i];
    out.weight[i] = 0;
    out.state[i] = {x, 0};
    out.state[i][1] = 2;
    out.cov[i] = {0, 0, 0};
    out.cov[i](0, 1) += 3;
    out.jacobian[i] = {0, 0, 0, 4, 0, 0};
    auto copy = out.state[i];
    copy = {9, 9};
    copy[1] = 8;
    out.weight[i] = copy[1];
  }

  SLUICE_KERNEL void copy_state(Index i, MatrixColumn<Pair const> in, MatrixColumn<Pair> out) { out[i] = in[i]; }

  SLUICE_KERNEL void to_digits(Index i, Fits::ConstView in, View<float const> second, View<int> out) {
    auto const jacobian = in.jacobian[i];
    out[i] = static_cast<int>(in.state[i][0] * 10000 + second[i] * 1000 + in.cov[i](1, 0) * 100 + jacobian(1, 0) * 10 +
                              in.weight[i]);
  }

  /// Reverses its rows, and appends the digits 2348 to each.
  struct Reverse : Step {
    Output<Fits> made{this, "made"};
    Output<Fits> gathered{this, "gathered"};

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      auto const first = ctx.make(made, in.size());
      auto const second = ctx.make(gathered, in.size());
      auto const reversed = ctx.scratch<Index>(in.size());
      ctx.launch<make_fit>(in.size(), in.value, first, reversed);
      gather_rows(ctx, reversed, first, second);
      ctx.launch<copy_state>(in.size(), second.state, first.state);
      ctx.launch<to_digits>(in.size(), second, first.state.cell(1), ctx.make(output, in.size()).value);
    }
  };

  SLUICE_KERNEL void shift(Index i, Shifts::ConstView in, TwoCells::ConstView cells, int row, int cell,
                           Shifts::View out) {
    auto value = in.shift[i + row];
    value[0] += cells.jacobian_1_0[i] + static_cast<float>(cells.cov_1_0[i]);
    out.shift[i] = value;
    out.shift[i][cell] *= 2;
  }

  struct Shift : Producer {
    Input<Shifts> shifts{this, "shifts", "Vectors"};
    Input<TwoCells> cells{this, "cells", "Two cells of matrices"};
    Output<Shifts> shifted{this, "shifted"};
    int row = 0;
    int cell = 1;

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(shifts);
      ctx.launch<shift>(in.size(), in, ctx.get(cells), row, cell, ctx.make(shifted, in.size()));
    }
  };

  Pair shifted(Backend backend, int row, int cell) {
    EmulatedOptions const clears_faults({});
    auto const tested = std::make_shared<Shift>();
    tested->row = row;
    tested->cell = cell;
    Harness harness(tested);
    harness.make<Shifts>("shifts", 1).shift[0] = {1, 2};
    auto const fits = harness.make<Fits>("cells", 1);
    fits.jacobian[0] = {0, 0, 0, 10, 0, 0};
    fits.cov.cell(0, 1)[0] = 100;
    harness.run(backend);
    return harness.get<Shifts>("shifted").shift[0];
  }

  TEST_CASE("a column of matrices is an ordinary column for each cell", "[table]") {
    CHECK(column_names(Fits::schema()) == std::vector<std::string>{"id", "state_0", "state_1", "cov_0_0", "cov_1_0",
                                                                   "cov_1_1", "jacobian_0_0", "jacobian_0_1",
                                                                   "jacobian_0_2", "jacobian_1_0", "jacobian_1_1",
                                                                   "jacobian_1_2", "weight"});
    CHECK(Fits::schema().back().fallback == 1);
    CHECK(Shifts::schema()[1].fallback == 0.5);
    FOR_EACH_BACKEND;
    CHECK(std::to_array(shifted(backend, 0, 1).cells) == std::array<float, 2>{111, 4});
  }

  TEST_CASE("columns of matrices are written, gathered and read, recorded once or for each event", "[table]") {
    FOR_EACH_BACKEND;
    std::string const recording = GENERATE("auto", "per_event");
    Bench bench({{{1, 2, 3}}, {}, {{4}}, {{5, 6}}}, backend);
    bench.set("recording", recording).add<Reverse>("tested", {{"input", "source"}});
    auto const& rows = bench.collect("tested.numbers");
    auto const report = bench.run();
    CHECK(module_named(report, "tested").recording() == (recording == "auto" ? "once per batch" : "per event"));
    CHECK(rows == RowsByEvent{{0, {32348, 22348, 12348}}, {1, {}}, {2, {42348}}, {3, {62348, 52348}}});
  }

  TEST_CASE("a checked column of matrices refuses a row or a cell that it lacks", "[table]") {
    // A GPU would lose its context.
    auto const backend = GENERATE(Backend::cpu, Backend::emulated);
    CHECK_THROWS_WITH(shifted(backend, 7, 1), mentions("index 7"));
    CHECK_THROWS_WITH(shifted(backend, 0, 2), mentions("index 2"));
  }
}  // namespace matrix_column_test
