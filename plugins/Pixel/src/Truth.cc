// Links what was reconstructed to what was simulated. Nothing in the reconstruction reads these products.

#include <algorithm>
#include <utility>
#include <vector>

#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice::pixel {
  namespace {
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

  SLUICE_MODULE(PixelHitMatching, "Associates hits with simulated particles");
  SLUICE_MODULE(PixelTrackMatching, "Associates tracks with the simulated particles that made most of their hits");
}  // namespace sluice::pixel
