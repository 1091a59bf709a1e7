// Each doublet is a cell, and its neighbours are the doublets that continue it outwards without a large kink. A cell's
// state is the best chain that starts with it, which follows from the states of its neighbours. Updated from the
// outside in, the automaton settles in one sweep, and no list of neighbours has to be stored.

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Pixel/src/Requirements.h"
#include "plugins/Pixel/src/Segment.h"

namespace sluice::pixel {
  namespace {
    struct State {
      SLUICE_KERNEL bool is_better_than(State const& other) const {
        return hits > other.hits || (hits == other.hits && chi2 < other.chi2);
      }

      Index hits;
      float chi2;  ///< Of the chain's kinks.
    };

    struct alignas(16) Cell {
      State state;
      EndView end;
    };

    SLUICE_KERNEL void settle(Index i, Index first, PixelDoublets::ConstView doublets, View<Index const> first_of_hit,
                              PixelHits::ConstView hits, View<PixelLayer const> layers, KinkRules rules,
                              View<SideView> sides, View<Cell> cells, View<Index> successors) {
      Index const own = first + i;
      Index const outer = doublets.outer[own];
      Segment const segment(hits, doublets.inner[own], outer, layers[hits.layer[outer]], rules);
      State best{2, 0};
      Index successor = -1;
      for (Index next = first_of_hit[outer], end = first_of_hit[outer + 1]; next < end; ++next) {
        SideView const side = sides[next];
        if (!segment.may_continue(side, rules)) continue;
        Cell const rest = cells[next];
        float const chi2 = segment.chi2(side, rest.end, rules);
        State const longer{rest.state.hits + 1, rest.state.chi2 + chi2};
        if (!(chi2 <= rules.max_chi2 && longer.is_better_than(best))) continue;
        best = longer;
        successor = next;
      }
      sides[own] = segment.side;
      cells[own] = {best, segment.end};
      successors[own] = successor;
    }

    /// Chains count in the upper bits and their hits in the lower, so that one scan places both.
    constexpr std::uint64_t one_chain = std::uint64_t{1} << 37;
    static_assert(std::uint64_t{max_index} * PixelGeometry::most_layers < one_chain);

    /// Of the many chains that one particle gives, this leaves one for each of its hits.
    SLUICE_KERNEL void choose_chain(Index hit, View<Index const> first_of_hit, View<Cell const> cells, Index min_hits,
                                    View<Index> starts, View<std::uint64_t> sizes) {
      Index start = -1;
      State best{min_hits - 1, 0};
      for (Index cell = first_of_hit[hit], end = first_of_hit[hit + 1]; cell < end; ++cell) {
        if (!cells[cell].state.is_better_than(best)) continue;
        start = cell;
        best = cells[cell].state;
      }
      starts[hit] = start;
      sizes[hit] = start < 0 ? 0 : one_chain + best.hits;
    }

    SLUICE_KERNEL void write_chain(Index hit, View<Index const> starts, PixelDoublets::ConstView doublets,
                                   View<Index const> successors, View<std::uint64_t const> places,
                                   PixelTrackHits::View out) {
      if (starts[hit] < 0) return;
      auto place = static_cast<Index>(places[hit] % one_chain);
      out.hits.targets[place++] = hit;
      for (Index cell = starts[hit]; cell >= 0; cell = successors[cell])
        out.hits.targets[place++] = doublets.outer[cell];
      out.hits.offsets[static_cast<Index>(places[hit] / one_chain) + 1] = place;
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
      Parameter<float> max_chi2{this, "max_kink_chi2", 30, "Of a kink, against scattering and the errors of its hits"};
      Parameter<float> max_d0{this, "max_d0", 0.3F, "How far a track may pass from the beam line, in mm"};

      void prepare() override {
        min_layers.require(*min_layers >= 3, "it must be at least 3");
        require_positive({&max_chi2});
        require_not_negative({&max_d0});
      }

      void produce(ScopedContext& ctx) const override {
        auto const cells = ctx.scratch<Cell>(ctx.get(doublets).size());
        auto const successors = ctx.scratch<Index>(cells.size());
        sweep(ctx, cells, successors);

        auto const starts = ctx.scratch<Index>(ctx.get(hits).size());
        auto const places = ctx.scratch<std::uint64_t>(starts.size());
        auto const total = ctx.scalar<std::uint64_t>();
        ctx.launch<choose_chain>(starts.size(), ctx.get(first_of_hit), cells, *min_layers, starts, places);
        exclusive_scan(ctx, places, places, total);
        std::uint64_t const sizes = co_await ctx.read(total);
        if (sizes % one_chain > max_index / 2)
          throw Error("its chains have {} hits, too many for a table", sizes % one_chain);
        auto const out = ctx.make(chains, static_cast<Index>(sizes / one_chain), static_cast<Index>(sizes % one_chain));
        ctx.fill(out.hits.offsets.subspan(0, 1), 0);
        ctx.launch<write_chain>(starts.size(), starts, ctx.get(doublets), successors, places, out);
      }

     private:
      /// Layers that no pair joins, such as two discs at opposite ends, share a launch.
      void sweep(ScopedContext& ctx, DeviceSpan<Cell> const& cells, DeviceSpan<Index> const& successors) const {
        auto const sides = ctx.scratch<SideView>(cells.size());
        KinkRules const rules{ctx.get(beam), ctx.get(field).pt_per_radius(), *max_chi2, *max_d0};
        auto const firsts = ctx.get(first_of_layer);
        auto const layer_pairs = ctx.get(pairs);
        Index unsettled = firsts.size() - 1;
        auto const settle_from = [&](Index layer) {
          ctx.launch<settle>(firsts[unsettled] - firsts[layer], firsts[layer], ctx.get(doublets), ctx.get(first_of_hit),
                             ctx.get(hits), ctx.get(geometry).layers, rules, sides, cells, successors);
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
