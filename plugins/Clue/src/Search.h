#pragma once

#include <boost/container/small_vector.hpp>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"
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

  /// Whether one thread should count all of an event's hits. Both sorts give the same order.
  inline bool suits_stable_sort(Launcher const& launcher, Capacity hits) {
    // The threads of a job should share the count of a longer event, which may be the only one.
    constexpr Index most_hits = 1 << 18;
    return launcher.device().capabilities().is_host && (hits.largest() <= most_hits || thread_count() == 1);
  }

  /// The scratch memory that the searches in both precisions share.
  struct SearchRoom {
    SearchRoom(Launcher& launcher, Capacity hits, std::size_t dimensions)
        : is_sort_stable(suits_stable_sort(launcher, hits)),
          starts(launcher.scratch<Index>(hits.map([=](Index count) { return tiles_for(count, dimensions) + 1; }))),
          indices(launcher.scratch<Index>(hits)),
          heights(launcher.scratch<Height>(hits)),
          leaders(launcher.scratch<Index>(hits)) {
      if (is_sort_stable) {
        tiles = launcher.scratch<Index>(hits);
        orders = launcher.scratch<Index>(hits);
      } else {
        arrivals = launcher.scratch<Arrival>(hits);
        listed = launcher.scratch<Listed>(hits);
      }
    }

    bool is_sort_stable;
    DeviceSpan<Index> starts;   ///< Each tile's first place, and then the number of hits.
    DeviceSpan<Index> indices;  ///< Where each sorted hit is in the input.
    DeviceSpan<Height> heights;
    DeviceSpan<Index> leaders;  ///< The hit that each follows.

    // For the stable sort.
    DeviceSpan<Index> tiles;
    DeviceSpan<Index> orders;

    // For the sort with atomics.
    DeviceSpan<Arrival> arrivals;
    DeviceSpan<Listed> listed;
  };

  /// Fills the room's `leaders`, and all columns but `cluster`. `Real` is float or double.
  template <class Real>
  void search(Launcher& launcher, Settings const& settings, Points<Real> const& points, SearchRoom const& room,
              HitClusters::Handle const& out);
}  // namespace sluice::clue
