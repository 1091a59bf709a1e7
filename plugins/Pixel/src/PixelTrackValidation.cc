#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <unordered_map>

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "plugins/Pixel/src/Requirements.h"
#include "plugins/Pixel/src/TrackQuality.h"

namespace sluice::pixel {
  namespace {
    SLUICE_TABLE(Momenta, (float, pt), (float, eta));
    SLUICE_TABLE(TruthIsKnown, (Scalar<bool>, is_known));

    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr std::size_t most_edges = 1001;

    /// For each particle with a track, the first of those that hold most of its hits.
    std::unordered_map<std::int64_t, Index> best_tracks(TrackParticles::ConstView const& matches) {
      std::unordered_map<std::int64_t, Index> best;
      for (Index track = 0; track < matches.size(); ++track) {
        if (matches.particle_id[track] == 0) continue;
        Index& held = best.try_emplace(matches.particle_id[track], track).first->second;
        if (matches.common_hits[track] > matches.common_hits[held]) held = track;
      }
      return best;
    }

    struct PixelTrackValidation : Consumer {
      HostInput<Momenta> tracks{this, "tracks", "The tracks to judge"};
      HostInput<TrackParticles> matches{this, "matches", "The particle of each"};
      HostInput<Particles> particles{this, "particles", "Those that were simulated"};
      HostInput<TruthIsKnown> truth{this, "truth", "An event without it is not counted"};
      HostInput<BeamSpot> beam{this, "beam", "Where targets start"};
      HostAccumulator<TrackQuality> overall{this, "overall", TrackQuality({-infinity, infinity})};
      HostAccumulator<TrackQuality> by_pt{this, "by_pt"};
      HostAccumulator<TrackQuality> by_eta{this, "by_eta"};
      Parameter<float> min_pt{this, "min_pt", 0.9F, "Of a target, in GeV; by_pt does without it"};
      Parameter<float> max_eta{this, "max_eta", 2.5F, "A target's |eta| is below this; by_eta does without it"};
      Parameter<float> max_radius{this, "max_radius", 1, "A target starts this near to the beam line, in mm"};
      Parameter<Index> min_layers{this, "min_layers", 4, "A target has hits in this many layers"};
      Parameter<std::vector<double>> pt_edges{
          this, "pt_edges", {0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.5, 2, 3, 5, 10, infinity}, "Of the bins, in GeV"};
      Parameter<std::vector<double>> eta_edges{
          this,
          "eta_edges",
          {-4, -3.5, -3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4},
          "Of the bins"};

      void prepare() override {
        require_not_negative({&min_pt, &max_eta, &max_radius});
        for (auto const* const edges : {&pt_edges, &eta_edges}) {
          auto const& all = **edges;
          bool const rise = std::ranges::adjacent_find(all, std::not_fn(std::less())) == all.end();
          edges->require(rise && all.size() >= 2 && all.size() <= most_edges, "there must be 2 to 1001, that rise");
        }
        by_pt.configure(TrackQuality(*pt_edges));
        by_eta.configure(TrackQuality(*eta_edges));
      }

      void consume(ScopedContext& ctx) const override {
        if (!*ctx.get(truth).is_known) return;
        auto const made = ctx.get(tracks);
        auto const matched = ctx.get(matches);
        if (matched.size() != made.size())
          throw Error("there are {} tracks, but {} matches", made.size(), matched.size());
        auto const best = best_tracks(matched);
        for (Index track = 0; track < made.size(); ++track) {
          using enum TrackQuality::Match;
          auto const particle = matched.particle_id[track];
          auto const match = particle == 0 ? fake : best.at(particle) == track ? first : duplicate;
          ctx.get(overall).add_track(0, match);
          ctx.get(by_pt).add_track(made.pt[track], match);
          ctx.get(by_eta).add_track(made.eta[track], match);
        }

        auto const all = ctx.get(particles);
        for (Index i = 0; i < all.size(); ++i) {
          float const x = all.vx[i] - ctx.get(beam).x;
          float const y = all.vy[i] - ctx.get(beam).y;
          if (all.layers[i] < *min_layers || x * x + y * y > *max_radius * *max_radius) continue;
          auto const track = best.find(all.particle_id[i]);
          auto const add = [&](TrackQuality::View const& quality, double where) {
            if (track == best.end()) return quality.add_missed_target(where);
            quality.add_found_target(where, double{made.pt[track->second]} / all.pt[i] - 1);
          };
          bool const is_fast = all.pt[i] >= *min_pt;
          bool const is_central = abs(all.eta[i]) < *max_eta;
          if (is_fast && is_central) add(ctx.get(overall), 0);
          if (is_central) add(ctx.get(by_pt), all.pt[i]);
          if (is_fast) add(ctx.get(by_eta), all.eta[i]);
        }
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelTrackValidation, "Measures efficiency, fakes, duplicates and resolution against pT and eta");
}  // namespace sluice::pixel
