#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Kernel/interface/Team.h"
#include "HeterogeneousCore/Kernel/interface/detail/UniformBins.h"

namespace sluice::detail {
  /// The edges of `UniformBins` in a team's shared memory. With them a value finds the same bin without a division, and
  /// a float without double precision.
  template <class T>
  struct EdgeTable {
    using Real = std::conditional_t<std::is_same_v<T, float>, float, double>;
    static constexpr Index most_bins = 1024;

    struct Lookup {
      SLUICE_KERNEL explicit operator bool() const { return edges != nullptr; }

      /// It never falls as `x` rises. So if it is right for each edge, it gives any value one of the two around it.
      SLUICE_KERNEL Index nearest_edge(Real x, Index bins) const {
        // From here to its double, `Real`s are the whole numbers. So adding it rounds, faster than a conversion does.
        constexpr Real whole = 1 / std::numeric_limits<Real>::epsilon();
        using Bits = std::conditional_t<std::is_same_v<Real, float>, std::int32_t, std::int64_t>;
        Real const place = saturated((x - low) * per_width) * static_cast<Real>(bins);
        return static_cast<Index>(bit_cast<Bits>(place + whole) - bit_cast<Bits>(whole));
      }

      /// Gives -1 below the bins and for NaN, and `bins` above them.
      SLUICE_KERNEL Index operator()(Real x, Index bins) const {
        Index const edge = nearest_edge(x, bins);
        return edge - 1 + static_cast<Index>(x >= edges[edge]);
      }

      Real const* edges;
      Real low;
      Real per_width;
    };

    /// Takes two phases. The lookup is false if the bins are too many, or too narrow or wide for a `Real`.
    template <class Shared>
    SLUICE_KERNEL Lookup fill(Team<Shared> team, UniformBins range, Index bins) {
      constexpr double largest = std::numeric_limits<Real>::max();
      constexpr double least = std::numeric_limits<Real>::min();
      double const width = range.high - range.low;
      if (bins > most_bins || range.low < -largest || range.high > largest || width > largest || width < least)
        return {};
      Lookup const lookup{edges, static_cast<Real>(range.low), 1 / static_cast<Real>(width)};
      team.once([&] { misses = 0; });
      team.for_each(bins + 1, [&](Index edge) {
        edges[edge] = rounded_up(range.edge(edge, bins));
        if (lookup.nearest_edge(edges[edge], bins) != edge) atomic_add(misses, 1);
      });
      return misses == 0 ? lookup : Lookup{};
    }

    /// The nearest number from 0 to 1, and 0 for NaN.
    SLUICE_KERNEL static Real saturated(Real x) {
#ifdef SLUICE_DEVICE_PASS
      if constexpr (std::is_same_v<Real, float>) return Gpu::saturate(x);
#endif
      return x > 0 ? min(x, Real{1}) : 0;
    }

    /// The least `Real` that is not below `x`.
    SLUICE_KERNEL static Real rounded_up(double x) {
      auto const nearest = static_cast<Real>(x);
      if constexpr (std::is_same_v<Real, float>) {
        if (nearest < x) return bit_cast<float>(bit_cast<std::int32_t>(nearest) + (x > 0 ? 1 : -1));
      }
      return nearest;
    }

    Real edges[most_bins + 1];
    Index misses;
  };
}  // namespace sluice::detail
