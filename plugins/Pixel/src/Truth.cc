// Links what was reconstructed to what was simulated. Nothing in the reconstruction reads these products.

#include <algorithm>
#include <utility>
#include <vector>

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice::pixel {
  namespace {
    SLUICE_TABLE(CellValues, (float, value));
    SLUICE_TABLE(HitClusters, (std::int32_t, cluster));

    /// A cell of a cluster that several simulated hits made.
    struct Contribution {
      Index cluster;
      std::int64_t hit_id;
      float value;

      auto operator<=>(Contribution const&) const = default;
    };

    /// Names each cluster after the lowest of the hits that gave it most.
    void name_mixed_clusters(std::vector<Contribution>& cells, std::vector<std::int64_t>& names) {
      std::ranges::sort(cells, std::less<>());  // The order of the cells must not show in the sums.
      double most = 0;
      for (auto cell = cells.begin(); cell != cells.end();) {
        auto const [cluster, hit_id, first_value] = *cell;
        bool const is_first = cell == cells.begin() || std::prev(cell)->cluster != cluster;
        double sum = first_value;
        for (++cell; cell != cells.end() && cell->cluster == cluster && cell->hit_id == hit_id; ++cell)
          sum += cell->value;
        if (!is_first && sum <= most) continue;
        most = sum;
        names[cluster] = hit_id;
      }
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
        // The cells without a cluster get one of their own, so that these loops have no branch to mispredict.
        auto const no_cluster = static_cast<std::uint32_t>(of_hits.size());
        std::vector<std::uint32_t> cluster_of_cell(ids.size());
        std::vector<std::int64_t> names(no_cluster + 1);
        for (Index cell = 0; cell < ids.size(); ++cell) {
          Index const found = digi[cell] < 0 ? -1 : cluster[digi[cell]];
          if (found >= of_hits.size())
            throw Error("cluster {} has no hit, so the inputs do not belong together", found);
          auto const own = std::min<std::uint32_t>(found, no_cluster);
          cluster_of_cell[cell] = own;
          names[own] = ids[cell];
        }

        // Nearly all clusters come from one simulated hit, and need no sums.
        std::vector<std::uint32_t> is_mixed(no_cluster + 1);
        for (Index cell = 0; cell < ids.size(); ++cell) {
          if (auto const own = cluster_of_cell[cell]; names[own] != ids[cell]) is_mixed[own] = 1;
        }
        is_mixed[no_cluster] = 0;
        std::vector<Contribution> mixed;
        for (Index cell = 0; cell < ids.size(); ++cell) {
          if (auto const own = cluster_of_cell[cell]; is_mixed[own] != 0)
            mixed.push_back({static_cast<Index>(own), ids[cell], values[cell]});
        }
        names.pop_back();
        name_mixed_clusters(mixed, names);
        std::ranges::transform(of_hits, ctx.make(hit_ids, of_hits.size()).hit_id.begin(),
                               [&](Index own) { return names.at(own); });
      }
    };

    struct PixelHitMatching : Producer {
      HostInput<HitIds> hit_ids{this, "hit_ids", "The simulated hit behind each hit"};
      HostInput<HitTruth> truth{this, "truth", "The particle behind each simulated hit"};
      HostOutput<HitParticles> particles{this, "particles"};

      void produce(ScopedContext& ctx) const override {
        auto const known = ctx.get(truth);
        using Link = std::pair<std::int64_t, std::int64_t>;
        std::vector<Link> by_hit(known.size());
        for (Index i = 0; i < known.size(); ++i) by_hit[i] = {known.hit_id[i], known.particle_id[i]};
        if (!std::ranges::is_sorted(by_hit)) std::ranges::sort(by_hit);
        auto const clash =
            std::ranges::adjacent_find(by_hit, [](Link a, Link b) { return a.first == b.first && a != b; });
        if (clash != by_hit.end()) throw Error("the truth gives hit_id {} two particles", clash->first);
        auto const ids = ctx.get(hit_ids).hit_id;
        std::ranges::transform(ids, ctx.make(particles, ids.size()).particle_id.begin(), [&](std::int64_t id) {
          // Ids that count up, as TrackML's do, need no search.
          auto const guess = by_hit.empty() ? 0 : static_cast<std::uint64_t>(id) - by_hit.front().first;
          if (guess < by_hit.size() && by_hit[guess].first == id) return by_hit[guess].second;
          auto const found = std::ranges::lower_bound(by_hit, id, {}, &Link::first);
          return found == by_hit.end() || found->first != id ? 0 : found->second;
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
