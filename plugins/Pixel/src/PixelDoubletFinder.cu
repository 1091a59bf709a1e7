#include <algorithm>
#include <numeric>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "DataFormats/Pixel/interface/PixelHits.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Pixel/src/Crowding.h"
#include "plugins/Pixel/src/DoubletSearch.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    /// While it counts, a hit notes this many of its partners. Only a hit with more has to search again.
    constexpr Index noted_partners = 32;

    struct Notes {
      Index outer[noted_partners];
    };

    SLUICE_KERNEL void outline_hit(Index i, PixelHits::ConstView hits, View<Outline> outlines,
                                   View<std::int64_t> hits_in_modules) {
      outlines[i] = i < hits.size() ? Outline{hits.r[i], hits.z[i], hits.min_slope[i], hits.max_slope[i]} : Outline{};
      Index const module = i < hits.size() ? hits.module[i] : -1;
      if (module >= 0 && module < hits_in_modules.size()) atomic_add(hits_in_modules[module], 1);
    }

    constexpr Index sampled_hits = 1024;

    /// The work that a sample's share of the hits gives this module and the automaton, in comparisons of two hits.
    /// Counting it exactly would take about as long as doing it.
    SLUICE_KERNEL void estimate_comparisons(Index sample, View<Outline const> outlines, View<float const> phis,
                                            View<Index const> hit_layers, View<Index const> index,
                                            View<PixelLayer const> layers, PixelLayerPairs::ConstView pairs,
                                            DoubletCuts cuts, View<double> shares) {
      constexpr double per_doublet = 50;
      constexpr double per_kink = 2;
      DoubletSearch const search{outlines, phis, hit_layers, {index}, layers, pairs, cuts};
      auto const hit = static_cast<Index>(std::int64_t{sample} * phis.size() / shares.size());
      // One partner stands for all. The least of these scrambled numbers picks it, wherever it lies.
      Index partner = -1;
      std::uint32_t least = UINT32_MAX;
      Index doublets = 0;
      auto const tried = search.from(hit, [&](Index outer) {
        ++doublets;
        std::uint32_t const lot = (static_cast<std::uint32_t>(outer) + static_cast<std::uint32_t>(hit)) * 0x9E3779B9U;
        if (lot > least) return;
        least = lot;
        partner = outer;
      });
      Index onwards = 0;
      if (partner >= 0) search.from(partner, [&](Index) { ++onwards; });
      shares[sample] =
          (static_cast<double>(tried) + doublets * (per_doublet + per_kink * onwards)) * phis.size() / shares.size();
    }

    /// `counts` has one element more than there are hits, so that its scan ends in the total. Nothing is counted
    /// if the `fullest` module has more hits than `most_in_module`.
    SLUICE_KERNEL void count_doublets(Index i, View<Outline const> outlines, View<float const> phis,
                                      View<Index const> hit_layers, View<Index const> index,
                                      View<PixelLayer const> layers, PixelLayerPairs::ConstView pairs, DoubletCuts cuts,
                                      View<std::int64_t const> fullest, std::int64_t most_in_module, View<Notes> notes,
                                      View<Index> counts) {
      Index count = 0;
      if (i < phis.size() && fullest[0] <= most_in_module) {
        DoubletSearch{outlines, phis, hit_layers, {index}, layers, pairs, cuts}.from(i, [&](Index outer) {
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
                                      View<PixelLayer const> layers, PixelLayerPairs::ConstView pairs, DoubletCuts cuts,
                                      View<Notes const> notes, View<std::int64_t const> starts,
                                      View<Index> first_of_hit, PixelDoublets::View out) {
      Index place = first_of_hit[i] = static_cast<Index>(starts[i]);
      auto const write = [&](Index outer) {
        out.inner[place] = i;
        out.outer[place++] = outer;
      };
      auto const count = i < phis.size() ? starts[i + 1] - place : 0;
      if (count > noted_partners) {
        DoubletSearch{outlines, phis, hit_layers, {index}, layers, pairs, cuts}.from(i, write);
        return;
      }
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
      Parameter<float> max_comparisons{this, "max_comparisons", 5e9F,
                                       "An event fails if pairing and linking its hits would take more"};
      Parameter<float> max_noisy_comparisons{this, "max_noisy_comparisons", 5e8F,
                                             "The same for an event that has noisy modules"};

      void prepare() override {
        require_positive({&min_pt, &max_comparisons, &max_noisy_comparisons});
        require_not_negative({&max_d0, &margin});
        max_doublets.require(*max_doublets >= 0, "it cannot be negative");
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(hits);
        auto const& detector = ctx.get(geometry);
        auto const layers = detector.layers;
        auto const& spot = ctx.get(beam);
        DoubletCuts const cuts{abs(ctx.get(field).pt_per_radius()) / *min_pt, *max_d0, *margin,
                               sqrt(spot.x * spot.x + spot.y * spot.y)};
        auto const outlines = ctx.scratch<Outline>(in.capacity() + outline_block);
        auto const notes = ctx.scratch<Notes>(in.size());
        auto const counts = ctx.scratch<Index>(in.capacity() + 1);
        auto const starts = ctx.scratch<std::int64_t>(counts.size());
        auto const hits_in_modules = ctx.scratch<std::int64_t>(detector.modules.capacity());
        // Where each layer's doublets start, their total, and the hits of the fullest module: one copy brings all.
        auto const summary = ctx.scratch<std::int64_t>(layers.capacity() + 2);
        auto const layer_starts = summary.subspan(0, layers.capacity() + 1);
        auto const fullest = summary.subspan(layers.capacity() + 1, 1);
        ctx.fill(hits_in_modules, 0);
        ctx.launch<outline_hit>(outlines.size(), in, outlines, hits_in_modules);
        reduce(ctx, hits_in_modules, fullest, 0, Max{});
        auto const count_unless_above = [&](std::int64_t most_in_module) {
          ctx.launch<count_doublets>(counts.size(), outlines, in.phi, in.layer, ctx.get(index), layers, ctx.get(pairs),
                                     cuts, fullest, most_in_module, notes, counts);
          exclusive_scan(ctx, counts, starts);
          ctx.launch<note_layer_start>(layer_starts.size(), ctx.get(index), starts, layer_starts);
        };

        // Their number grows with the square of the hits', so no capacity would be both safe and small.
        Index const usual_in_module = in.capacity() > Crowding::usual_hits ? -1 : Crowding::usual_hits_in_module;
        count_unless_above(usual_in_module);
        auto firsts = co_await ctx.read(summary);
        if (firsts[layers.capacity() + 1] > usual_in_module) {
          auto const shares = ctx.scratch<double>(sampled_hits);
          ctx.launch<estimate_comparisons>(sampled_hits, outlines, in.phi, in.layer, ctx.get(index), layers,
                                           ctx.get(pairs), cuts, shares);
          auto const sampled = co_await ctx.read(shares);
          double const comparisons = std::accumulate(sampled.begin(), sampled.end(), 0.0);
          auto const tallies = co_await ctx.read(hits_in_modules);
          require_affordable(comparisons, Crowding(tallies), *detector.module_names);
          count_unless_above(max_index);
          firsts = co_await ctx.read(summary);
        }
        auto const total = firsts[layers.capacity()];
        if (total > *max_doublets) {
          throw Error("it has {} doublets, and max_doublets is {}; raise that or min_pt, or look for a noisy module",
                      total, *max_doublets);
        }
        std::ranges::transform(firsts.subview(0, layers.capacity() + 1),
                               ctx.make(first_of_layer, layers.capacity() + 1).begin(),
                               [](std::int64_t first) { return static_cast<Index>(first); });
        ctx.launch<write_doublets>(counts.size(), outlines, in.phi, in.layer, ctx.get(index), layers, ctx.get(pairs),
                                   cuts, notes, starts, ctx.make(first_of_hit, counts.size()),
                                   ctx.make(doublets, static_cast<Index>(total)));
      }

     private:
      void require_affordable(double comparisons, Crowding const& crowding,
                              std::vector<std::string> const& names) const {
        if (auto const noisy = crowding.noisy_modules(); noisy > 0 && comparisons > *max_noisy_comparisons) {
          throw Error(
              "its hits need about {:.1e} comparisons, and max_noisy_comparisons is {:g}; raise that, or mask the "
              "noisy modules: {}",
              comparisons, *max_noisy_comparisons, crowding.describe(noisy, names));
        }
        if (comparisons > *max_comparisons) {
          throw Error(
              "its hits need about {:.1e} comparisons, and max_comparisons is {:g}; raise that, min_pt or the "
              "threshold. The fullest modules are: {}",
              comparisons, *max_comparisons, crowding.describe(3, names));
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelDoubletFinder, "Pairs the hits of two layers that a track from the beam spot could join");
}  // namespace sluice::pixel
