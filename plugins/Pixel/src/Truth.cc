// Links what was reconstructed to what was simulated. Nothing in the reconstruction reads these products.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <vector>

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice::pixel {
  namespace {
    SLUICE_TABLE(CellValues, (float, value));
    SLUICE_TABLE(HitClusters, (std::int32_t, cluster));

    /// For each simulated hit in a cluster, the values of its cells.
    using Contributions = std::map<std::int64_t, std::vector<float>>;

    /// The lowest of those that gave most.
    std::int64_t main_contributor(Contributions& contributions) {
      std::optional<double> most;
      std::int64_t main = 0;
      for (auto& [id, values] : contributions) {
        std::ranges::sort(values);  // The order of the cells must not show in the sum.
        double const sum = std::accumulate(values.begin(), values.end(), 0.0);
        if (most && sum <= *most) continue;
        most = sum;
        main = id;
      }
      return main;
    }

    struct PixelHitNaming : Producer {
      HostInput<CellValues> cells{this, "cells", "What was read out"};
      HostInput<HitIds> cell_ids{this, "cell_ids", "The simulated hit behind each cell"};
      HostInput<CellDigis> digis{this, "digis", "The digi of each cell"};
      HostInput<DigiClusters> clusters{this, "clusters", "The cluster of each digi"};
      HostInput<HitClusters> hits{this, "hits", "The hits to name"};
      HostOutput<HitIds> hit_ids{this, "hit_ids"};

      void produce(ScopedContext& ctx) const override {
        auto const values = ctx.get(cells).value;
        auto const ids = ctx.get(cell_ids).hit_id;
        auto const digi = ctx.get(digis).digi;
        auto const cluster = ctx.get(clusters).cluster;
        auto const of_hits = ctx.get(hits).cluster;
        if (ids.size() != values.size() || digi.size() != values.size()) {
          throw Error("there are {} cells, but ids for {} and digis for {}", values.size(), ids.size(), digi.size());
        }
        auto const for_each_clustered_cell = [&](auto f) {
          for (Index cell = 0; cell < ids.size(); ++cell) {
            if (digi[cell] >= 0 && cluster[digi[cell]] >= 0) f(cell, cluster[digi[cell]]);
          }
        };

        // Nearly all clusters come from one simulated hit, and need no sums.
        std::vector<std::optional<std::int64_t>> names(of_hits.size());
        std::map<Index, Contributions> mixed;
        for_each_clustered_cell([&](Index cell, Index own) {
          auto& name = names.at(own);
          if (name && *name != ids[cell]) mixed.try_emplace(own);
          name = ids[cell];
        });
        for_each_clustered_cell([&](Index cell, Index own) {
          if (auto const found = mixed.find(own); found != mixed.end())
            found->second[ids[cell]].push_back(values[cell]);
        });
        for (auto& [own, contributions] : mixed) names[own] = main_contributor(contributions);
        std::ranges::transform(of_hits, ctx.make(hit_ids, of_hits.size()).hit_id.begin(),
                               [&](Index own) { return names.at(own).value_or(0); });
      }
    };

    struct PixelHitMatching : Producer {
      HostInput<HitIds> hit_ids{this, "hit_ids", "The simulated hit behind each hit"};
      HostInput<HitTruth> truth{this, "truth", "The particle behind each simulated hit"};
      HostOutput<HitParticles> particles{this, "particles"};

      void produce(ScopedContext& ctx) const override {
        auto const known = ctx.get(truth);
        std::unordered_map<std::int64_t, std::int64_t> by_hit(known.size());
        for (Index i = 0; i < known.size(); ++i) {
          if (by_hit.try_emplace(known.hit_id[i], known.particle_id[i]).first->second == known.particle_id[i]) continue;
          throw Error("the truth gives hit_id {} two particles", known.hit_id[i]);
        }
        auto const ids = ctx.get(hit_ids).hit_id;
        std::ranges::transform(ids, ctx.make(particles, ids.size()).particle_id.begin(), [&](std::int64_t id) {
          auto const found = by_hit.find(id);
          return found == by_hit.end() ? 0 : found->second;
        });
      }
    };

    struct PixelTrackMatching : Producer {
      HostInput<PixelTrackHits> tracks{this, "track_hits", "The hits of each track"};
      HostInput<HitParticles> hits{this, "hit_particles", "The particle behind each hit"};
      HostOutput<TrackParticles> particles{this, "particles"};
      Parameter<double> min_purity{this, "min_purity", 0.75, "The share of a track's hits that its particle must have"};

      void prepare() override {
        min_purity.require(*min_purity > 0.5 && *min_purity <= 1, "it must be above 0.5, up to 1");
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(tracks);
        auto const particle_of = ctx.get(hits).particle_id;
        auto const out = ctx.make(particles, in.size());
        for (Index track = 0; track < in.size(); ++track) {
          auto const own = in.hits[track];
          Index most = 0;
          out.particle_id[track] = 0;
          for (Index const hit : own) {
            auto const particle = particle_of[hit];
            if (particle == 0) continue;
            auto const common = std::ranges::count(own, particle, [&](Index other) { return particle_of[other]; });
            most = max(most, static_cast<Index>(common));
            if (static_cast<double>(common) >= *min_purity * own.size()) out.particle_id[track] = particle;
          }
          out.common_hits[track] = most;
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelHitNaming, "Names each hit after the simulated hit that gave its cluster most charge");
  SLUICE_MODULE(PixelHitMatching, "Associates hits with simulated particles");
  SLUICE_MODULE(PixelTrackMatching, "Associates tracks with the simulated particles that made most of their hits");
}  // namespace sluice::pixel
