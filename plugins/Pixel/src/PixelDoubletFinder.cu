#include <algorithm>
#include <numbers>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "DataFormats/Pixel/interface/PixelHits.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    /// All that the first cuts need, for one load.
    struct alignas(16) Outline {
      float r;
      float z;
      float min_slope;
      float max_slope;
    };

    /// While it counts, a hit notes this many of its partners. Only a hit with more has to search again.
    constexpr Index noted_partners = 32;

    struct Notes {
      Index outer[noted_partners];
    };

    /// Candidates are tested so many at a time, without a branch. The outlines go on that far past the last hit.
    constexpr Index block = 8;

    struct Cuts {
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
      for (Index first = 0; first < block; first += Strip::width) {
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

    struct Search {
      /// Calls `found(outer)` for each doublet that starts at a hit, in a fixed order.
      template <class Found>
      SLUICE_KERNEL void from(Index inner, Found found) const {
        Index const layer = hit_layers[inner];
        Index pair = 0;
        for (Index end = pairs.size(); pair < end;) {
          Index const middle = (pair + end) / 2;
          pairs.inner[middle] < layer ? pair = middle + 1 : end = middle;
        }
        for (; pair < pairs.size() && pairs.inner[pair] == layer; ++pair) on_pair(inner, pair, found);
      }

      template <class Found>
      SLUICE_KERNEL void on_pair(Index inner, Index pair, Found found) const {
        Outline const a = outlines[inner];
        float low = max(max(pairs.min_slope[pair], (a.z - pairs.max_z0[pair]) / a.r), -a.max_slope);
        float high = min(min(pairs.max_slope[pair], (a.z - pairs.min_z0[pair]) / a.r), a.max_slope);
        if (low > -a.min_slope) low = max(low, a.min_slope);
        if (high < a.min_slope) high = min(high, -a.min_slope);
        PixelLayer layer = layers[pairs.outer[pair]];
        layer.min_r -= cuts.beam_offset;
        layer.max_r += cuts.beam_offset;
        float const far_r = furthest_radius(a, layer, low, high);
        if (low > high || far_r < max(layer.min_r, a.r)) return;

        float const phi = phis[inner];
        auto const search = [&](Index first, Index end) {
          for (; first < end; first += block) {
            std::uint32_t passed = slopes_passed(a, low, high, outlines.subview(first, block));
            if (end - first < block) passed &= (1U << (end - first)) - 1;
            for (; passed != 0; passed &= passed - 1) {
              Index const outer = first + countr_zero(passed);
              float const turn = abs(phis[outer] - phi);
              if (min(turn, 2 * std::numbers::pi_v<float> - turn) <= cuts.phi_reach(a.r, outlines[outer].r))
                found(outer);
            }
          }
        };
        index.for_each_range_near(pairs.outer[pair], phi, cuts.phi_reach(a.r, far_r), search);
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
      Cuts cuts;
    };

    SLUICE_KERNEL void outline_hit(Index i, PixelHits::ConstView hits, View<Outline> outlines) {
      outlines[i] = i < hits.size() ? Outline{hits.r[i], hits.z[i], hits.min_slope[i], hits.max_slope[i]} : Outline{};
    }

    /// `counts` has one element more than there are hits, so that its scan ends in the total.
    SLUICE_KERNEL void count_doublets(Index i, View<Outline const> outlines, View<float const> phis,
                                      View<Index const> hit_layers, View<Index const> index,
                                      View<PixelLayer const> layers, PixelLayerPairs::ConstView pairs, Cuts cuts,
                                      View<Notes> notes, View<Index> counts) {
      Index count = 0;
      if (i < phis.size()) {
        Search{outlines, phis, hit_layers, {index}, layers, pairs, cuts}.from(i, [&](Index outer) {
          if (count < noted_partners) notes[i].outer[count] = outer;
          ++count;
        });
      }
      counts[i] = count;
    }

    SLUICE_KERNEL void note_layer_start(Index layer, View<Index const> index, View<std::int64_t const> starts,
                                        View<std::int64_t> layer_starts) {
      layer_starts[layer] = starts[PixelHitIndex{index}.first_of_layer(layer)];
    }

    SLUICE_KERNEL void write_doublets(Index i, View<Outline const> outlines, View<float const> phis,
                                      View<Index const> hit_layers, View<Index const> index,
                                      View<PixelLayer const> layers, PixelLayerPairs::ConstView pairs, Cuts cuts,
                                      View<Notes const> notes, View<std::int64_t const> starts,
                                      View<Index> first_of_hit, PixelDoublets::View out) {
      Index place = first_of_hit[i] = static_cast<Index>(starts[i]);
      auto const write = [&](Index outer) {
        out.inner[place] = i;
        out.outer[place++] = outer;
      };
      auto const count = i < phis.size() ? starts[i + 1] - place : 0;
      if (count > noted_partners)
        return Search{outlines, phis, hit_layers, {index}, layers, pairs, cuts}.from(i, write);
      for (Index k = 0; k < count; ++k) write(notes[i].outer[k]);
    }

    struct PixelDoubletFinder : Producer {
      Input<PixelHits> hits{this, "hits", "The hits to pair"};
      Input<Index[]> index{this, "index", "Their index by layer and angle"};
      Input<PixelGeometry> geometry{this, "geometry", "The layers"};
      Input<PixelLayerPairs> pairs{this, "pairs", "The layers to pair"};
      HostInput<MagneticField> field{this, "field", "What bends the tracks"};
      HostInput<BeamSpot> beam{this, "beam", "Where tracks start"};
      Output<PixelDoublets> doublets{this, "doublets"};
      Output<Index[]> first_of_hit{this, "first_of_hit"};
      HostOutput<Index[]> first_of_layer{this, "first_of_layer"};
      Parameter<float> min_pt{this, "min_pt", 0.7F, "The pT down to which tracks are sought, in GeV"};
      Parameter<float> max_d0{this, "max_d0", 0.3F, "How far a track may pass from the beam line, in mm"};
      Parameter<float> margin{this, "margin", 0.1F, "Allowed across a track for errors and scattering, in mm"};
      Parameter<Index> max_doublets{this, "max_doublets", 50'000'000, "An event with more fails"};

      void prepare() override {
        require_positive({&min_pt});
        require_not_negative({&max_d0, &margin});
        max_doublets.require(*max_doublets >= 0, "it cannot be negative");
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(hits);
        auto const layers = ctx.get(geometry).layers;
        auto const& spot = ctx.get(beam);
        Cuts const cuts{abs(ctx.get(field).pt_per_radius()) / *min_pt, *max_d0, *margin,
                        sqrt(spot.x * spot.x + spot.y * spot.y)};
        auto const outlines = ctx.scratch<Outline>(in.capacity() + block);
        auto const notes = ctx.scratch<Notes>(in.size());
        auto const counts = ctx.scratch<Index>(in.capacity() + 1);
        auto const starts = ctx.scratch<std::int64_t>(counts.size());
        auto const layer_starts = ctx.scratch<std::int64_t>(layers.capacity() + 1);
        ctx.launch<outline_hit>(outlines.size(), in, outlines);
        ctx.launch<count_doublets>(counts.size(), outlines, in.phi, in.layer, ctx.get(index), layers, ctx.get(pairs),
                                   cuts, notes, counts);
        exclusive_scan(ctx, counts, starts);
        ctx.launch<note_layer_start>(layer_starts.size(), ctx.get(index), starts, layer_starts);

        // Their number grows with the square of the hits', so no capacity would be both safe and small.
        auto const firsts = co_await ctx.read(layer_starts);
        auto const total = firsts[layers.capacity()];
        if (total > *max_doublets) {
          throw Error("it has {} doublets, and max_doublets is {}; raise that or min_pt, or look for a noisy module",
                      total, *max_doublets);
        }
        std::ranges::transform(firsts, ctx.make(first_of_layer, firsts.size()).begin(),
                               [](std::int64_t first) { return static_cast<Index>(first); });
        ctx.launch<write_doublets>(counts.size(), outlines, in.phi, in.layer, ctx.get(index), layers, ctx.get(pairs),
                                   cuts, notes, starts, ctx.make(first_of_hit, counts.size()),
                                   ctx.make(doublets, static_cast<Index>(total)));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelDoubletFinder, "Pairs the hits of two layers that a track from the beam spot could join");
}  // namespace sluice::pixel
