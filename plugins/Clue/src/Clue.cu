// CLUE, the density clustering of Rovere et al., arXiv:2001.09761.

#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "plugins/Clue/src/Followers.h"
#include "plugins/Clue/src/HitSorter.h"

namespace sluice::clue {
  namespace {
    // Squares of distances must be normal float32 numbers.
    constexpr float shortest = 1e-18F;
    constexpr float longest = 1e18F;

    // How much further each search for a higher hit reaches than the one before.
    constexpr float widening = 4;

    // It lets any event of 31,623 hits pass, and a larger one with 1,000 hits in each of its tiles.
    constexpr PairLimit usual_pair_limit{.base = 500'000'000, .per_hit = 500};

    struct Clue : Producer {
      Input<Hits> hits{this, "hits", "The hits to cluster; each layer is clustered alone"};
      Output<HitClusters> clusters{this, "clusters"};
      Parameter<float> dc{this, "dc", "Hits within this distance add to the density"};
      Parameter<float> rhoc{this, "rhoc", "The least density of a seed"};
      Parameter<float> seed_distance{this, "seed_distance", std::nullopt,
                                     "A seed is further than this from any denser hit; dc if not set"};
      Parameter<float> outlier_distance{this, "outlier_distance", std::nullopt,
                                        "An outlier is further than this from any denser hit; twice dc if not set"};
      Parameter<double> neighbour_weight{this, "neighbour_weight", 0.5,
                                         "The share of a neighbour's weight that counts"};
      Parameter<float> period_x{this, "period_x", 0, "x wraps around after this; 0 if it does not"};
      Parameter<float> period_y{this, "period_y", 0, "y wraps around after this; 0 if it does not"};
      Parameter<std::int64_t> max_pairs{
          this, "max_pairs", std::nullopt,
          "An event fails if more pairs of hits share a tile; 500 million, and 500 for each hit, if not set"};

      std::optional<double> cpu_nanoseconds_per_row() const override { return 150; }

      void prepare() override {
        dc.require(*dc >= shortest && *dc <= longest, "it must be positive, from 1e-18 to 1e18");
        for (auto const* const length : {&seed_distance, &outlier_distance, &period_x, &period_y}) {
          length->require(**length == 0 || (**length >= shortest && **length <= longest),
                          "it must be 0, or positive from 1e-18 to 1e18");
        }
        for (auto const* const period : {&period_x, &period_y}) {
          period->require(**period <= 1e6F * *dc, "it must be at most a million times dc, or float32 blurs the seam");
        }
        rhoc.require(std::isfinite(*rhoc), "it must be finite");
        neighbour_weight.require(std::isfinite(*neighbour_weight), "it must be finite");
        max_pairs.require(*max_pairs >= 0, "it must not be negative");
        pair_limit_ = max_pairs.is_set() ? PairLimit{*max_pairs, 0} : usual_pair_limit;
        float const seed = seed_distance.is_set() ? *seed_distance : *dc;
        float const outlier = outlier_distance.is_set() ? *outlier_distance : 2 * *dc;
        thresholds_ = {*rhoc, seed * seed, outlier * outlier};
        furthest_ = max(seed, outlier);
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(hits);
        auto const out = ctx.make(clusters, in.size());
        auto const nearest = ctx.scratch<Nearest>(in.size());
        if (*period_x > 0 || *period_y > 0) {
          search<true>(ctx, in, out.rho, nearest);
        } else {
          search<false>(ctx, in, out.rho, nearest);
        }
        auto const leaders = ctx.scratch<Index>(in.size());
        auto const seeds_before = ctx.scratch<Index>(in.size());
        ctx.launch<classify>(in.size(), nearest, thresholds_, out, leaders);
        exclusive_scan(ctx, out.is_seed, seeds_before);
        ctx.launch<assign_cluster>(in.size(), leaders, seeds_before, out.cluster);
      }

     private:
      template <bool Wraps>
      void search(Launcher& ctx, Hits::ConstHandle const& in, DeviceSpan<float> const& rho,
                  DeviceSpan<Nearest> const& nearest) const {
        float unit = *dc;
        Grid grid(unit, *period_x, *period_y);
        HitSorter<Wraps> const sorter(ctx, capacity_of(in));
        auto const heights = ctx.scratch<Height>(in.size());
        sorter.check_and_sort(ctx, in, grid, pair_limit_);
        ctx.launch<find_density<Wraps>>(in.size(), grid, sorter.starts(), sorter.points(), sorter.indices(),
                                        unit * unit, *neighbour_weight, rho, heights);
        // Wider searches use wider cells. The hits that still need one are far apart, so few share a cell.
        for (bool is_first = true;; is_first = false) {
          float const reach = min(2 * unit, furthest_);
          ctx.launch<find_nearest_higher<Wraps>>(in.size(), grid, sorter.starts(), sorter.points(), heights,
                                                 reach * reach, is_first, nearest);
          if (reach == furthest_) return;
          unit = min(widening * unit, furthest_ / 2);
          grid = Grid(unit, *period_x, *period_y);
          sorter.sort_again(ctx, in, grid);
          ctx.launch<gather_heights>(in.size(), sorter.indices(), rho, heights);
        }
      }

      Thresholds thresholds_{};
      PairLimit pair_limit_{};
      float furthest_ = 0;
    };
  }  // namespace

  SLUICE_MODULE(Clue, "Clusters weighted hits by their density");
}  // namespace sluice::clue
