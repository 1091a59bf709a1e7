#pragma once

#include <cstdint>
#include <numbers>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "DataFormats/Pixel/interface/PixelHits.h"
#include "HeterogeneousCore/Kernel/interface/Bits.h"

namespace sluice::pixel {
  /// All that the first cuts need, for one load.
  struct alignas(16) Outline {
    float r;
    float z;
    float min_slope;
    float max_slope;
  };

  /// Candidates are tested so many at a time, without a branch. The outlines go on that far past the last hit.
  inline constexpr Index outline_block = 8;

  struct DoubletCuts {
    /// How far in phi a track may move between two radii.
    SLUICE_KERNEL float phi_reach(float inner_r, float outer_r) const {
      float const sine = min(max_curvature * outer_r / 2, 0.95F);
      // The secant of the angle to the radius, from above, without a root.
      float const secant = 1 / (1 - sine * sine);
      return (outer_r - inner_r) * (max_curvature / 2 * secant + max_d0 / (inner_r * outer_r)) + margin / inner_r;
    }

    float max_curvature;
    float max_d0;
    float margin;
    float beam_offset;  ///< Hits have their radii from the beam line, and layers from the z axis.
  };

  /// A bit for each outline of the block that lies at a slope from `a` which is in range, and suits both clusters.
  SLUICE_KERNEL std::uint32_t slopes_passed(Outline a, float low, float high, View<Outline const> const& outlines) {
    std::uint32_t passed = 0;
    for (Index first = 0; first < outline_block; first += Strip::width) {
      Strip::for_each_slot([&](Index slot) {
        Outline const& b = outlines[first + slot];
        float const dr = b.r - a.r;
        float const dz = b.z - a.z;
        bool const passes = (dr > 0) & (dz >= low * dr) & (dz <= high * dr) &
                            (abs(dz) >= max(a.min_slope, b.min_slope) * dr) & (abs(dz) <= b.max_slope * dr);
        passed |= std::uint32_t{passes} << (first + slot);
      });
    }
    return passed;
  }

  struct DoubletSearch {
    /// Calls `found(outer)` for each doublet that starts at a hit, in a fixed order. Returns how many hits it tried.
    template <class Found>
    SLUICE_KERNEL std::int64_t from(Index inner, Found found) const {
      Index const layer = hit_layers[inner];
      Index pair = 0;
      for (Index end = pairs.size(); pair < end;) {
        Index const middle = (pair + end) / 2;
        pairs.inner[middle] < layer ? pair = middle + 1 : end = middle;
      }
      std::int64_t tried = 0;
      for (; pair < pairs.size() && pairs.inner[pair] == layer; ++pair) tried += on_pair(inner, pair, found);
      return tried;
    }

    template <class Found>
    SLUICE_KERNEL Index on_pair(Index inner, Index pair, Found found) const {
      Outline const a = outlines[inner];
      float low = max(max(pairs.min_slope[pair], (a.z - pairs.max_z0[pair]) / a.r), -a.max_slope);
      float high = min(min(pairs.max_slope[pair], (a.z - pairs.min_z0[pair]) / a.r), a.max_slope);
      if (low > -a.min_slope) low = max(low, a.min_slope);
      if (high < a.min_slope) high = min(high, -a.min_slope);
      PixelLayer layer = layers[pairs.outer[pair]];
      layer.min_r -= cuts.beam_offset;
      layer.max_r += cuts.beam_offset;
      float const far_r = furthest_radius(a, layer, low, high);
      if (low > high || far_r < max(layer.min_r, a.r)) return 0;

      float const phi = phis[inner];
      Index tried = 0;
      auto const search = [&](Index first, Index end) {
        tried += end - first;
        for (; first < end; first += outline_block) {
          std::uint32_t passed = slopes_passed(a, low, high, outlines.subview(first, outline_block));
          if (end - first < outline_block) passed &= (1U << (end - first)) - 1;
          for (; passed != 0; passed &= passed - 1) {
            Index const outer = first + countr_zero(passed);
            float const turn = abs(phis[outer] - phi);
            if (min(turn, 2 * std::numbers::pi_v<float> - turn) <= cuts.phi_reach(a.r, outlines[outer].r)) found(outer);
          }
        }
      };
      index.for_each_range_near(pairs.outer[pair], phi, cuts.phi_reach(a.r, far_r), search);
      return tried;
    }

    /// Where a line with a slope from `low` to `high` has left the layer behind, at the latest.
    SLUICE_KERNEL static float furthest_radius(Outline const& from, PixelLayer const& layer, float low, float high) {
      if (low > 0) return min(layer.max_r, from.r + (layer.max_z - from.z) / low);
      if (high < 0) return min(layer.max_r, from.r + (layer.min_z - from.z) / high);
      return layer.max_r;
    }

    View<Outline const> const& outlines;
    View<float const> const& phis;
    View<Index const> const& hit_layers;
    PixelHitIndex index;
    View<PixelLayer const> const& layers;
    PixelLayerPairs::ConstView const& pairs;
    DoubletCuts cuts;
  };

}  // namespace sluice::pixel
