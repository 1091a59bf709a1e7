#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "plugins/Clue/src/Axis.h"

namespace sluice::clue {
  /// Endless cells on every layer. A cell is one unit wide, and two high and deep, since a search costs by the row.
  template <class Real>
  struct Grid {
    SLUICE_KERNEL Grid(double unit, Index axis_count, Dimension<Real> along_x = {}, Dimension<Real> along_y = {},
                       Dimension<Real> along_z = {})
        : x(unit, along_x), y(2 * unit, along_y), z(2 * unit, along_z), axes(axis_count) {}

    Axis<Real> x;
    Axis<Real> y;
    Axis<Real> z;
    Index axes;  ///< How many of them are in use.
  };

  /// What the kernels are compiled for. A plain space is Euclidean, with flat weights, no scale and no period, and its
  /// points hold all coordinates. Those of any other hold the three that its grid is laid over.
  template <class RealType, int Axes, bool Plain>
  struct Space {
    using Real = RealType;
    static constexpr int axes = Axes;
    static constexpr bool is_plain = Plain;

    /// Few loads bring all that a neighbour search needs of a hit.
    struct alignas(sizeof(Real) * Axes % 16 == 8 ? 16 : sizeof(Real)) Point {
      Real at[Axes];
      std::int32_t layer;
      float weight;
    };

    /// Unless it is plain, each event has a grid of its own.
    using GridArgument = std::conditional_t<Plain, Grid<Real>, Grid<Real> const*>;
  };

  template <class Space, class Real>
  SLUICE_KERNEL typename Space::Point point_at(Index i, Real const* x, Real const* y, Real const* z,
                                               std::int32_t const* layer, float const* weight) {
    if constexpr (Space::axes == 3) {
      return {{x[i], y[i], z[i]}, layer[i], weight[i]};
    } else {
      return {{x[i], y[i]}, layer[i], weight[i]};
    }
  }

  template <class Real>
  SLUICE_KERNEL bool is_finite_number(Real value) {
    return abs(value) <= std::numeric_limits<Real>::max();
  }

  template <class Point>
  SLUICE_KERNEL bool is_finite(Point const& point) {
    bool all = is_finite_number(point.weight);
    for (auto const value : point.at) all &= is_finite_number(value);
    return all;
  }
}  // namespace sluice::clue
