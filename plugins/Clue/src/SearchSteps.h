#pragma once

#include "plugins/Clue/src/Followers.h"
#include "plugins/Clue/src/HitSorter.h"
#include "plugins/Clue/src/PairLimit.h"
#include "plugins/Clue/src/Projection.h"
#include "plugins/Clue/src/WideForms.h"

// The definition of `search`. Each precision is compiled in a file of its own, since that takes long.

namespace sluice::clue {
  template <class Space, class Real>
  void search_in(Launcher& launcher, Settings const& settings, Points<Real> const& points, SearchRoom const& room,
                 DeviceSpan<float> const& rho, DeviceSpan<Nearest<Real>> const& nearest) {
    // How much further each search for a higher hit reaches than the one before.
    constexpr Real widening = 4;
    auto const metric = settings.metric;
    auto const furthest = static_cast<Real>(max(settings.seed_distance, settings.outlier_distance));
    auto unit = static_cast<Real>(settings.dc);
    std::conditional_t<Space::is_plain, NoProjection<Real>, Projection<Real>> const seen(launcher, settings, points);
    HitSorter<Space> const sorter(launcher, points, seen.columns, room);

    auto grid = seen.grid(launcher, unit);
    sorter.count(launcher, grid);
    limit_pairs(launcher, capacity_of(points.size), room.starts, settings.pair_limit);
    sorter.place(launcher, TileOrder::by_index);
    seen.sort(launcher, points.size, room.indices);
    launcher.launch<find_density<Space>>(points.size, grid, room.starts, sorter.points(), seen.sorted, seen.dimensions,
                                         metric, room.indices, measure_of(unit, metric), settings.weighting, rho,
                                         room.heights);
    // Wider searches use wider cells. The hits that still need one are far apart, so few share a cell.
    for (bool is_first = true;; is_first = false) {
      Real const reach = min(2 * unit, furthest);
      launcher.launch<find_nearest_higher<Space>>(points.size, grid, room.starts, sorter.points(), seen.sorted,
                                                  seen.dimensions, metric, room.heights, measure_of(reach, metric),
                                                  is_first, nearest);
      if (reach == furthest) return;
      unit = min(widening * unit, furthest / 2);
      grid = seen.grid(launcher, unit);
      sorter.count(launcher, grid);
      sorter.place(launcher, TileOrder::any);
      seen.sort(launcher, points.size, room.indices);
      launcher.launch<gather_heights>(points.size, room.indices, rho, room.heights);
    }
  }

  template <class Real>
  void search(Launcher& launcher, Settings const& settings, Points<Real> const& points, SearchRoom const& room,
              HitClusters::Handle const& out) {
    auto const nearest = launcher.scratch<Nearest<Real>>(capacity_of(points.size));
    auto const steps = !settings.is_plain()              ? search_in<Space<Real, 3, false>, Real>
                       : settings.dimensions.size() == 3 ? search_in<Space<Real, 3, true>, Real>
                                                         : search_in<Space<Real, 2, true>, Real>;
    steps(launcher, settings, points, room, out.rho, nearest);
    auto const measure = [&](double distance) { return measure_of(static_cast<Real>(distance), settings.metric); };
    Thresholds<Real> const thresholds{settings.rhoc, measure(settings.seed_distance),
                                      measure(settings.outlier_distance), settings.metric};
    launcher.launch<classify<Real>>(points.size, nearest, thresholds, out, room.leaders);
  }
}  // namespace sluice::clue
