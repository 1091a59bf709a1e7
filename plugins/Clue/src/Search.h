#pragma once

#include <boost/container/small_vector.hpp>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "plugins/Clue/src/Neighbours.h"

namespace sluice::clue {
  template <class Real>
  using Columns = boost::container::small_vector<DeviceSpan<Real const>, 3>;

  /// The hits of a search in one precision.
  template <class Real>
  struct Points {  // NOLINT(bugprone-exception-escape): moving Boost's small_vector allocates nothing
    Extent size;   ///< 0 for an event that is searched in the other precision.
    Columns<Real> coordinates;
    DeviceSpan<std::int32_t const> layer;
    DeviceSpan<float const> weight;
  };

  struct alignas(8) Arrival {
    Index tile;
    Index order;  ///< Among the hits of the tile; differs from run to run.
  };

  struct alignas(8) Listed {
    Index tile;
    Index index;
  };

  /// The scratch memory that the searches in both precisions share.
  struct SearchRoom {
    SearchRoom(Launcher& launcher, Capacity hits, std::size_t dimensions)
        : starts(launcher.scratch<Index>(hits.map([=](Index count) { return tiles_for(count, dimensions) + 1; }))),
          arrivals(launcher.scratch<Arrival>(hits)),
          listed(launcher.scratch<Listed>(hits)),
          indices(launcher.scratch<Index>(hits)),
          heights(launcher.scratch<Height>(hits)),
          leaders(launcher.scratch<Index>(hits)) {}

    DeviceSpan<Index> starts;  ///< Each tile's first place, and then the number of hits.
    DeviceSpan<Arrival> arrivals;
    DeviceSpan<Listed> listed;
    DeviceSpan<Index> indices;  ///< Where each sorted hit is in the input.
    DeviceSpan<Height> heights;
    DeviceSpan<Index> leaders;  ///< The hit that each follows.
  };

  /// Fills the room's `leaders`, and all columns but `cluster`. `Real` is float or double.
  template <class Real>
  void search(Launcher& launcher, Settings const& settings, Points<Real> const& points, SearchRoom const& room,
              HitClusters::Handle const& out);
}  // namespace sluice::clue
