#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Pixel/src/Overlaps.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    struct FitCuts {
      Index min_layers;
      float max_chi2_per_ndf;
      float max_overlap_chi2;
      float max_beam_chi2;
    };

    SLUICE_KERNEL Index degrees_of_freedom(Index hits) { return 2 * hits - 5; }

    SLUICE_KERNEL void write_track(PixelTracks::View const& out, Index i, FittedHelix const& fit, Index hits,
                                   float pt_per_radius, float max_beam_chi2) {
      auto const& helix = fit.helix;
      auto const best = fit.beam_chi2() < max_beam_chi2 ? fit.from_beam() : fit;
      auto const error = [](double variance) { return sqrt(static_cast<float>(variance)); };
      // A straight track still gets a finite momentum.
      float const curvature = max(static_cast<float>(abs(best.helix.curvature)), 1e-12F);
      float const pt = abs(pt_per_radius) / curvature;
      out.pt[i] = pt;
      out.eta[i] = static_cast<float>(sluice::asinh(helix.slope));
      out.phi[i] = static_cast<float>(sluice::atan2(best.helix.sin_phi, best.helix.cos_phi));
      out.d0[i] = static_cast<float>(helix.d0);
      out.z0[i] = static_cast<float>(helix.z0);
      out.charge[i] = best.helix.curvature * pt_per_radius > 0 ? -1 : 1;
      out.pt_error[i] = pt * error(best.circle_covariance(2, 2)) / curvature;
      out.eta_error[i] = error(fit.line_covariance(1, 1) / (1 + helix.slope * helix.slope));
      out.phi_error[i] = error(best.circle_covariance(1, 1));
      out.d0_error[i] = error(fit.circle_covariance(0, 0));
      out.z0_error[i] = error(fit.line_covariance(0, 0));
      out.chi2[i] = static_cast<float>(fit.chi2);
      out.ndf[i] = degrees_of_freedom(hits);
      out.beam_chi2[i] = static_cast<float>(fit.beam_chi2());
    }

    SLUICE_KERNEL void fit_chain(Index i, Links::ConstView chains, PixelHits::ConstView hits, View<Index const> index,
                                 View<PixelLayer const> layers, FitConditions conditions, FitCuts cuts,
                                 View<Index> room, View<Index> counts, PixelTracks::View out) {
      HelixFitter const fitter{hits, layers, conditions};
      auto chain = chains[i];
      auto const is_good = [&](FittedHelix const& fit, Index size) {
        return fit.chi2 <= cuts.max_chi2_per_ndf * static_cast<float>(degrees_of_freedom(size));
      };
      float const pt_per_radius = conditions.field.pt_per_radius();
      counts[i] = 0;
      // The automaton prefers long chains, so a chain's last hits may be strays.
      FittedHelix fit{};
      Deflection deflection;
      for (;; chain = chain.subview(0, chain.size() - 1)) {
        if (chain.size() < cuts.min_layers) return write_track(out, i, {}, 0, pt_per_radius, 0);
        auto const guess = Helix::from_beam_line(fitter.point(chain[0]), fitter.point(chain[chain.size() - 1]));
        deflection = fitter.deflection(guess, chain[chain.size() - 1]);
        fit = fitter.fit(chain, guess, deflection, guess.curvature * guess.curvature);
        if (is_good(fit, chain.size())) break;
      }

      auto const track = room.subview(chains.offsets[i] * most_hits_in_layer, chain.size() * most_hits_in_layer);
      Index size = 0;
      for (Index const hit : chain) {
        size += attach_overlaps(fitter, {index}, fit, deflection, hit, cuts.max_overlap_chi2,
                                track.subview(size, most_hits_in_layer));
      }
      fit = fitter.fit(track.subview(0, size), fit.helix, deflection, fit.mean_square_curvature());
      write_track(out, i, fit, size, pt_per_radius, cuts.max_beam_chi2);
      if (is_good(fit, size)) counts[i] = size;
    }

  }  // namespace
}  // namespace sluice::pixel

// With all the registers that it could use, too few threads would run to hide its waits for memory.
template <>
inline constexpr int sluice::min_blocks_per_multiprocessor<sluice::pixel::fit_chain> = 2;

namespace sluice::pixel {
  namespace {
    SLUICE_KERNEL void pack_hits(Index i, Links::ConstView chains, View<Index const> room, Links::View out) {
      auto const track = out[i];
      for (Index k = 0; k < track.size(); ++k) track[k] = room[chains.offsets[i] * most_hits_in_layer + k];
    }

    struct PixelTrackFitter : Producer {
      Input<PixelTrackHits> chains{this, "chains", "Each with one hit in a layer"};
      Input<PixelHits> hits{this, "hits", "Those of the chains"};
      Input<Index[]> index{this, "index", "Their index by layer and angle"};
      Input<PixelGeometry> geometry{this, "geometry", "The layers and their material"};
      HostInput<MagneticField> field{this, "field", "What bends the tracks"};
      HostInput<BeamSpot> beam{this, "beam", "Impact parameters are taken from it"};
      Output<PixelTracks> tracks{this, "tracks"};
      Output<PixelTrackHits> track_hits{this, "track_hits"};
      Parameter<Index> min_layers{this, "min_layers", 4, "A chain that fits badly is shortened down to this"};
      Parameter<float> max_chi2{this, "max_chi2_per_ndf", 8, "A track that fits worse is left without hits"};
      Parameter<float> max_overlap_chi2{this, "max_overlap_chi2", 20, "Of a further hit in a layer, against the first"};
      Parameter<float> max_beam_chi2{this, "max_beam_chi2", 12, "Below this, the beam helps to measure pT and phi"};

      void prepare() override {
        min_layers.require(*min_layers >= 3, "it must be at least 3");
        require_positive({&max_chi2});
        require_not_negative({&max_overlap_chi2, &max_beam_chi2});
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(chains);
        auto const& detector = ctx.get(geometry);
        if (in.hits.targets.capacity() > max_index / 2 / most_hits_in_layer) {
          throw Error("its chains have {} hits, which are too many to fit", in.hits.targets.capacity());
        }
        auto const room = ctx.scratch<Index>(in.hits.targets.capacity() * most_hits_in_layer);
        auto const out = ctx.make(track_hits, in.size(), room.capacity());
        FitConditions const conditions{ctx.get(beam), ctx.get(field), detector.pipe_radius, detector.pipe_material};
        ctx.fill(out.hits.offsets, 0);
        ctx.launch<fit_chain>(in.size(), in.hits, ctx.get(hits), ctx.get(index), detector.layers, conditions,
                              FitCuts{*min_layers, *max_chi2, *max_overlap_chi2, *max_beam_chi2}, room,
                              out.hits.offsets, ctx.make(tracks, in.size()));
        exclusive_scan(ctx, out.hits.offsets, out.hits.offsets);
        ctx.launch<pack_hits>(in.size(), in.hits, room, out.hits);
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelTrackFitter, "Fits a helix to each chain, with its further hits where modules overlap");
}  // namespace sluice::pixel
