// Each doublet is a cell, and its neighbours are the doublets that continue it outwards without a large kink. A cell's
// state is the best chain that starts with it, which follows from the states of its neighbours. Updated from the
// outside in, the automaton settles in one sweep, and no list of neighbours has to be stored.

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Pixel/src/Requirements.h"
#include "plugins/Pixel/src/Scattering.h"

namespace sluice::pixel {
  namespace {
    struct alignas(16) State {
      SLUICE_KERNEL bool is_better_than(State const& other) const {
        return hits > other.hits || (hits == other.hits && chi2 < other.chi2);
      }

      Index next;  ///< Or -1.
      Index hits;
      float chi2;       ///< Of the chain's kinks.
      float curvature;  ///< Of the circle through the beam line and the doublet.
    };

    struct Rules {
      float pt_per_radius;
      float max_chi2;
      float max_d0;
      float max_angle;
    };

    SLUICE_KERNEL float chord(PixelHits::ConstView const& hits, Index a, Index b) {
      float const dx = hits.x[b] - hits.x[a];
      float const dy = hits.y[b] - hits.y[a];
      return sqrt(dx * dx + dy * dy);
    }

    struct Triplet {
      Index a;
      Index b;
      Index c;
      float inner_slope;
      float outer_slope;
      float inner_curvature;
      float outer_curvature;
    };

    SLUICE_KERNEL float square(float x) { return x * x; }

    /// The chi² of the kinks at the middle hit, or more than `max_chi2` if one of them is too large.
    SLUICE_KERNEL float kink_chi2(Triplet const& t, PixelHits::ConstView const& hits, PixelLayer const& middle,
                                  Rules const& rules) {
      float const inner = 1 / chord(hits, t.a, t.b);
      float const outer = 1 / chord(hits, t.b, t.c);
      float const slope = (t.inner_slope + t.outer_slope) / 2;
      HitVariances const a(hits, t.a, slope);
      HitVariances const b(hits, t.b, slope);
      HitVariances const c(hits, t.c, slope);
      float const r = hits.r[t.b];
      float const curvature = (t.inner_curvature * outer + t.outer_curvature * inner) / (inner + outer);
      float const curvature_variance =
          (a.across + c.across) * square(2 * inner * outer / (inner + outer) / hits.r[t.a]);
      Kink const kink = Scattering(square(curvature) + curvature_variance, slope, rules.pt_per_radius).in(middle);

      float const along_z =
          square(t.outer_slope - t.inner_slope) /
          (kink.slope + a.along_z * square(inner) + b.along_z * square(inner + outer) + c.along_z * square(outer));
      // The earlier layers add about as much again, since both segments are taken to come from the beam line.
      float const variance = 2 * kink.phi + a.across * square(inner * r / hits.r[t.a]) +
                             b.across * square(inner + outer) + c.across * square(outer * r / hits.r[t.c]);
      float const turn = abs(t.outer_curvature - t.inner_curvature) * r / 2;
      float const unexplained = max(turn - rules.max_d0 * (1 / hits.r[t.a] - 1 / hits.r[t.c]), 0.0F);
      float const least = along_z + square(unexplained) / variance;
      return least <= rules.max_chi2 ? min(along_z + square(turn) / variance, rules.max_chi2) : least;
    }

    SLUICE_KERNEL void settle(Index i, Index first, PixelDoublets::ConstView doublets, View<Index const> first_of_hit,
                              PixelHits::ConstView hits, View<PixelLayer const> layers, BeamSpot beam, Rules rules,
                              View<float> slopes, View<State> states) {
      Index const cell = first + i;
      Index const a = doublets.inner[cell];
      Index const b = doublets.outer[cell];
      float const straight = chord(hits, a, b);
      float const cross =
          (hits.x[a] - beam.x) * (hits.y[b] - hits.y[a]) - (hits.y[a] - beam.y) * (hits.x[b] - hits.x[a]);
      float const curvature = 2 * cross / (hits.r[a] * hits.r[b] * straight);
      float const slope = (hits.z[b] - hits.z[a]) / (straight * (1 + square(curvature * straight) / 24));

      State best{-1, 2, 0, curvature};
      float const slope_reach = rules.max_angle * (1 + square(slope));
      for (Index next = first_of_hit[b], end = first_of_hit[b + 1]; next < end; ++next) {
        if (!(abs(slopes[next] - slope) <= slope_reach)) continue;
        State const rest = states[next];
        if (rest.hits + 1 < best.hits) continue;
        Triplet const triplet{a, b, doublets.outer[next], slope, slopes[next], curvature, rest.curvature};
        float const chi2 = kink_chi2(triplet, hits, layers[hits.layer[b]], rules);
        State const longer{next, rest.hits + 1, rest.chi2 + chi2, curvature};
        if (chi2 <= rules.max_chi2 && longer.is_better_than(best)) best = longer;
      }
      slopes[cell] = slope;
      states[cell] = best;
    }

    /// Chains count in the upper bits and their hits in the lower, so that one scan places both.
    constexpr std::uint64_t one_chain = std::uint64_t{1} << 37;
    static_assert(std::uint64_t{max_index} * PixelGeometry::most_layers < one_chain);

    /// Of the many chains that one particle gives, this leaves one for each of its hits.
    SLUICE_KERNEL void choose_chain(Index hit, View<Index const> first_of_hit, View<State const> states, Index min_hits,
                                    View<Index> starts, View<std::uint64_t> sizes) {
      Index start = -1;
      State best{-1, min_hits - 1, 0, 0};
      for (Index cell = first_of_hit[hit], end = first_of_hit[hit + 1]; cell < end; ++cell) {
        if (!states[cell].is_better_than(best)) continue;
        start = cell;
        best = states[cell];
      }
      starts[hit] = start;
      sizes[hit] = start < 0 ? 0 : one_chain + best.hits;
    }

    SLUICE_KERNEL void write_chain(Index hit, View<Index const> starts, PixelDoublets::ConstView doublets,
                                   View<State const> states, View<std::uint64_t const> places,
                                   PixelTrackHits::View out) {
      Index const cell = starts[hit];
      if (cell < 0) return;
      auto place = static_cast<Index>(places[hit] % one_chain);
      out.hits.offsets[static_cast<Index>(places[hit] / one_chain) + 1] = place + states[cell].hits;
      out.hits.targets[place] = hit;
      for (Index link = cell; link >= 0; link = states[link].next) out.hits.targets[++place] = doublets.outer[link];
    }

    struct PixelCellularAutomaton : Producer {
      Input<PixelDoublets> doublets{this, "doublets", "The cells"};
      Input<Index[]> first_of_hit{this, "first_of_hit", "Where the doublets of each inner hit start"};
      HostInput<Index[]> first_of_layer{this, "first_of_layer", "Where the doublets of each inner layer start"};
      HostInput<PixelLayerPairs> pairs{this, "pairs", "The layers between which the doublets were made"};
      Input<PixelHits> hits{this, "hits", "Those of the doublets"};
      Input<PixelGeometry> geometry{this, "geometry", "The layers"};
      HostInput<MagneticField> field{this, "field", "What bends the tracks"};
      HostInput<BeamSpot> beam{this, "beam", "Where tracks start"};
      Output<PixelTrackHits> chains{this, "chains"};
      Parameter<Index> min_layers{this, "min_layers", 4, "The fewest layers in a chain"};
      Parameter<float> max_angle{this, "max_angle", 0.02F, "The largest kink in the polar angle, in radians"};
      Parameter<float> max_chi2{this, "max_kink_chi2", 30, "Of a kink, against scattering and the errors of its hits"};
      Parameter<float> max_d0{this, "max_d0", 0.3F, "How far a track may pass from the beam line, in mm"};

      void prepare() override {
        min_layers.require(*min_layers >= 3, "it must be at least 3");
        require_positive({&max_angle, &max_chi2});
        require_not_negative({&max_d0});
      }

      void produce(ScopedContext& ctx) const override {
        auto const cells = ctx.get(doublets);
        auto const states = ctx.scratch<State>(cells.size());
        sweep(ctx, states);

        auto const starts = ctx.scratch<Index>(ctx.get(hits).size());
        auto const places = ctx.scratch<std::uint64_t>(starts.size());
        auto const total = ctx.scalar<std::uint64_t>();
        ctx.launch<choose_chain>(starts.size(), ctx.get(first_of_hit), states, *min_layers, starts, places);
        exclusive_scan(ctx, places, places, total);
        std::uint64_t const sizes = co_await ctx.read(total);
        if (sizes % one_chain > max_index / 2)
          throw Error("its chains have {} hits, too many for a table", sizes % one_chain);
        auto const out = ctx.make(chains, static_cast<Index>(sizes / one_chain), static_cast<Index>(sizes % one_chain));
        ctx.fill(out.hits.offsets.subspan(0, 1), 0);
        ctx.launch<write_chain>(starts.size(), starts, cells, states, places, out);
      }

     private:
      /// Layers that no pair joins, such as two discs at opposite ends, share a launch.
      void sweep(ScopedContext& ctx, DeviceSpan<State> const& states) const {
        auto const slopes = ctx.scratch<float>(states.size());
        Rules const rules{ctx.get(field).pt_per_radius(), *max_chi2, *max_d0, *max_angle};
        auto const firsts = ctx.get(first_of_layer);
        auto const layer_pairs = ctx.get(pairs);
        Index unsettled = firsts.size() - 1;
        auto const settle_from = [&](Index layer) {
          ctx.launch<settle>(firsts[unsettled] - firsts[layer], firsts[layer], ctx.get(doublets), ctx.get(first_of_hit),
                             ctx.get(hits), ctx.get(geometry).layers, ctx.get(beam), rules, slopes, states);
          unsettled = layer;
        };
        for (Index pair = layer_pairs.size() - 1; pair >= 0; --pair) {
          if (layer_pairs.outer[pair] < unsettled) settle_from(layer_pairs.inner[pair] + 1);
        }
        settle_from(0);
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelCellularAutomaton, "Links doublets into chains of hits");
}  // namespace sluice::pixel
