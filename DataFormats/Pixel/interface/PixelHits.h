#pragma once

#include <cstdint>

#include "DataFormats/Math/interface/FastAngle.h"
#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// One for each cluster, in the order of `PixelHitIndex`. `r` and `phi` are taken around the beam line. The errors
  /// are along r, across r and z, and along z. The cluster's length allows a |dz/dr| from `min_slope` to `max_slope`.
  SLUICE_TABLE(PixelHits, (float, x), (float, y), (float, z), (float, r), (float, phi), (float, error_r),
               (float, error_rphi), (float, error_z), (float, min_slope), (float, max_slope), (std::int32_t, layer),
               (std::int32_t, module), (std::int32_t, cluster));

  /// Finds hits by layer and angle. Its product is an `Index[]`: the first hit of each bin, and then their number.
  struct PixelHitIndex {
    static constexpr Index steps_per_bin = 64;
    static constexpr Index bins_per_layer = (1 << 16) / steps_per_bin;

    SLUICE_KERNEL static Index bin(Index layer, float phi) {
      return layer * bins_per_layer + (unwrapped_bin(phi) & (bins_per_layer - 1));
    }

    SLUICE_KERNEL Index first_of_layer(Index layer) const { return first_hits[layer * bins_per_layer]; }

    /// Calls `f(first, end)` for one or two ranges of hits. They hold all of the layer within `reach` of `phi`, and
    /// some that are a little further.
    template <class F>
    SLUICE_KERNEL void for_each_range_near(Index layer, float phi, float reach, F f) const {
      Index const low = unwrapped_bin(phi - min(reach, 4.0F));
      Index const bins = min(unwrapped_bin(phi + min(reach, 4.0F)) - low + 1, bins_per_layer);
      Index const base = layer * bins_per_layer;
      Index const first = low & (bins_per_layer - 1);
      for (Index from = first, to = first + bins; to > 0; from = 0, to -= bins_per_layer) {
        f(first_hits[base + from], first_hits[base + min(to, bins_per_layer)]);
      }
    }

    /// Calls `f(hit)` for each hit in those ranges.
    template <class F>
    SLUICE_KERNEL void for_each_near(Index layer, float phi, float reach, F f) const {
      for_each_range_near(layer, phi, reach, [&](Index first, Index end) {
        for (Index hit = first; hit < end; ++hit) f(hit);
      });
    }

    View<Index const> first_hits;

   private:
    SLUICE_KERNEL static Index unwrapped_bin(float phi) {
      return saturating_cast<Index>(floor(phi * static_cast<float>(Angle16::steps_per_radian / steps_per_bin)));
    }
  };
}  // namespace sluice
