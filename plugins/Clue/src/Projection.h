#pragma once

#include <array>

#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "plugins/Clue/src/Distances.h"
#include "plugins/Clue/src/Search.h"

// How a search sees the coordinates: three columns to lay its grid over, and all of them in the order of the tiles.

namespace sluice::clue {
  /// The dimensions that an event's grid is laid over; -1 for an axis that it does without.
  struct GridAxes {
    Index x;
    Index y;
    Index z;
  };

  template <class Real>
  SLUICE_KERNEL void describe_dimension(Index, Index place, Dimension<Real> dimension, Dimension<Real>* dimensions) {
    dimensions[place] = dimension;
  }

  template <class Real>
  SLUICE_KERNEL void copy_coordinate(Index i, Real const* column, Index place, Index count, Real period,
                                     View<Real> all) {
    all[place * (all.capacity() / count) + i] = period > 0 ? fmod(column[i], period) : column[i];
  }

  /// How many of some pairs of hits this dimension alone keeps out of each other's cells.
  template <class Real>
  SLUICE_KERNEL Index pairs_parted(Coordinates<Real> const& all, Index dimension, Index hits, double unit) {
    constexpr std::uint32_t pairs = 64;
    auto const [scale, period] = all.dimensions[dimension];
    auto const drawn = [&](std::uint32_t bits) { return all.along(dimension)[std::uint64_t{bits} * hits >> 32]; };
    Index parted = 0;
    for (std::uint32_t pair = 1; pair <= pairs; ++pair) {
      Real const a = drawn(pair * 0x9e3779b9U);
      Real const b = drawn(pair * 0x6a09e667U);
      double const apart = (period > 0 ? separation_across_seam(a, b, period) : abs(a - b)) * scale;
      parted += (apart > unit) + (apart > 4 * unit) + (apart > 16 * unit);
    }
    return parted;
  }

  /// Of more than three dimensions, takes those that part the hits best. No result but the count of pairs, and the
  /// order of a density's sum, depends on that.
  template <class Real>
  SLUICE_KERNEL void choose_axes(Index, View<std::int32_t const> layer, View<Real const> coordinates,
                                 View<Dimension<Real> const> dimensions, double unit, GridAxes* axes) {
    Coordinates<Real> const all(coordinates, dimensions);
    Index const hits = layer.size();
    Index chosen[] = {0, all.count > 1 ? 1 : -1, all.count > 2 ? 2 : -1};
    Index scores[] = {-1, -1, -1};
    for (Index dimension = 0; all.count > 3 && hits > 0 && dimension < all.count; ++dimension) {
      Index const score = pairs_parted(all, dimension, hits, unit);
      for (Index rank = 2; rank >= 0 && score > scores[rank]; --rank) {
        if (rank < 2) {
          chosen[rank + 1] = chosen[rank];
          scores[rank + 1] = scores[rank];
        }
        chosen[rank] = dimension;
        scores[rank] = score;
      }
    }
    *axes = {chosen[0], chosen[1], chosen[2]};
  }

  /// `x` is NaN if any coordinate is not finite, for the sort to find.
  template <class Real>
  SLUICE_KERNEL void project(Index i, View<Real const> coordinates, View<Dimension<Real> const> dimensions,
                             GridAxes const* axes, Real* x, Real* y, Real* z) {
    Coordinates<Real> const all(coordinates, dimensions);
    Real zero = 0;
    for (Index dimension = 0; dimension < all.count; ++dimension) zero *= all.along(dimension)[i];
    x[i] = zero == 0 ? all.along(axes->x)[i] : zero;
    y[i] = axes->y < 0 ? 0 : all.along(axes->y)[i];
    z[i] = axes->z < 0 ? 0 : all.along(axes->z)[i];
  }

  template <class Real>
  SLUICE_KERNEL void lay_grid(Index, View<Dimension<Real> const> dimensions, GridAxes const* axes, double unit,
                              Grid<Real>* grid) {
    auto const along = [&](Index axis) { return axis < 0 ? Dimension<Real>() : dimensions[axis]; };
    *grid = Grid<Real>(unit, min(dimensions.size(), 3), along(axes->x), along(axes->y), along(axes->z));
  }

  template <class Real>
  SLUICE_KERNEL void gather_coordinates(Index place, Index const* indices, View<Real const> coordinates, Index count,
                                        Real* sorted) {
    Index const stride = coordinates.capacity() / count;
    for (Index first = 0; first < count * stride; first += stride)
      sorted[first + place] = coordinates[first + indices[place]];
  }

  /// For a space that is not plain.
  template <class Real>
  class Projection {
   public:
    Projection(Launcher& launcher, Settings const& settings, Points<Real> const& points)
        : dimensions(launcher.scratch<Dimension<Real>>(static_cast<Index>(settings.dimensions.size()))),
          sorted(launcher.scratch<Real>((capacity_of(points.size) + Strip::width) * capacity_of(dimensions))),
          count_(static_cast<Index>(settings.dimensions.size())),
          unsorted_(launcher.scratch<Real>(sorted.size())),
          axes_(launcher.scalar<GridAxes>()) {
      for (Index place = 0; auto const& [scale, period] : settings.dimensions) {
        Dimension<Real> const rounded{static_cast<Real>(scale), static_cast<Real>(period)};
        launcher.launch<describe_dimension<Real>>(1, place, rounded, dimensions);
        launcher.launch<copy_coordinate<Real>>(points.size, points.coordinates[place], place, count_, rounded.period,
                                               unsorted_);
        ++place;
      }
      launcher.launch<choose_axes<Real>>(1, points.layer.with_size(points.size), unsorted_, dimensions, settings.dc,
                                         axes_);
      auto const column = [&] { return launcher.scratch<Real>(capacity_of(points.size)); };
      std::array const made{column(), column(), column()};
      launcher.launch<project<Real>>(points.size, unsorted_, dimensions, axes_, made[0], made[1], made[2]);
      columns = {made[0], made[1], made[2]};
    }

    DeviceScalar<Grid<Real>> grid(Launcher& launcher, double unit) const {
      auto const made = launcher.scalar<Grid<Real>>();
      launcher.launch<lay_grid<Real>>(1, dimensions, axes_, unit, made);
      return made;
    }

    void sort(Launcher& launcher, Extent size, DeviceSpan<Index> const& indices) const {
      launcher.launch<gather_coordinates<Real>>(size, indices, unsorted_, count_, sorted);
    }

    DeviceSpan<Dimension<Real>> dimensions;
    DeviceSpan<Real> sorted;
    std::array<DeviceSpan<Real const>, 3> columns;

   private:
    Index count_;
    DeviceSpan<Real> unsorted_;
    DeviceScalar<GridAxes> axes_;
  };

  /// The same for a plain space, whose coordinates are the grid's as they come.
  template <class Real>
  struct NoProjection {
    NoProjection(Launcher& launcher, Settings const&, Points<Real> const& points) {
      auto const& given = points.coordinates;
      columns = {given.front(), given.size() > 1 ? given[1] : zeros(launcher, points.size), given.back()};
    }

    Grid<Real> grid(Launcher&, double unit) const { return {unit, 0}; }
    void sort(Launcher&, Extent, DeviceSpan<Index> const&) const {}

    DeviceSpan<Dimension<Real>> dimensions;
    DeviceSpan<Real> sorted;
    std::array<DeviceSpan<Real const>, 3> columns;

   private:
    static DeviceSpan<Real const> zeros(Launcher& launcher, Extent size) {
      auto const made = launcher.scratch<Real>(capacity_of(size));
      launcher.fill(made, 0);
      return made;
    }
  };
}  // namespace sluice::clue
