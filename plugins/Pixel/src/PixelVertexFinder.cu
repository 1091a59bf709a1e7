// Density-peak clustering along z: a track seeds a peak if no denser track is near, and each track follows the nearest
// seed. Two collisions that are closer than their tracks' spread make one peak, so a peak is cut where its chi² shows
// that. Each vertex is the weighted mean of its tracks.

#include <limits>

#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "plugins/Pixel/src/Peak.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    constexpr float left_out = std::numeric_limits<float>::infinity();

    /// A parabola squared is about a Gaussian that ends at this many standard deviations.
    constexpr float foot = 2.65F;

    SLUICE_TABLE(TrackEnds, (float, z0), (float, z0_error), (float, beam_chi2), (float, pt));

    struct Rules {
      SLUICE_KERNEL float width(BeamPoint point) const { return sqrt(point.variance + added_variance); }

      /// Until a peak is cut, its tracks may belong to a vertex beside its seed.
      SLUICE_KERNEL float reach_of_seed(BeamPoint point) const { return 2 * max_pull * width(point); }

      SLUICE_KERNEL BeamPoint widest() const { return {0, max_z0_error * max_z0_error}; }

      SLUICE_KERNEL float furthest_reach() const {
        return max(max(foot * width(widest()), reach_of_seed(widest())), separation);
      }

      float max_z0_error;
      float max_beam_chi2;
      float added_variance;
      float separation;
      float max_pull;
      float min_split_gain;
      Index min_tracks;
    };

    struct Vertex {
      float z;
      float z_error;
      Index tracks;
      float chi2;
      float sum_pt_squared;
    };

    /// Calls `f(j)` for the points within `reach` of point `i`, in rising order.
    template <class F>
    SLUICE_KERNEL void for_each_near(View<BeamPoint const> const& points, Index i, float reach, F f) {
      float const z = points[i].z;
      Index j = i;
      while (j > 0 && z - points[j - 1].z <= reach) --j;
      for (; j < points.size() && points[j].z - z <= reach; ++j) f(j);
    }

    SLUICE_KERNEL void choose_track(Index i, TrackEnds::ConstView tracks, Rules rules, View<float> keys) {
      bool const is_used = tracks.z0_error[i] > 0 && tracks.z0_error[i] <= rules.max_z0_error &&
                           tracks.beam_chi2[i] <= rules.max_beam_chi2 && abs(tracks.z0[i]) < left_out;
      keys[i] = is_used ? tracks.z0[i] : left_out;
    }

    SLUICE_KERNEL void place_point(Index i, View<Index const> order, View<float const> keys,
                                   View<float const> z0_errors, View<BeamPoint> points) {
      points[i] = {keys[order[i]], z0_errors[order[i]] * z0_errors[order[i]]};
    }

    /// Each track is compared with all that are near it, so the work grows with the square of their number.
    SLUICE_KERNEL void limit_neighbours(Index i, View<BeamPoint const> points, Rules rules, Index most,
                                        Check is_sparse) {
      if (most >= points.size() - i || points[i + most].z == left_out) return;
      is_sparse.require(points[i + most].z - points[i].z > rules.furthest_reach(),
                        saturating_cast<Index>(floor(points[i].z + 0.5F)));
    }

    /// Each track adds a bump as wide as its error, and of the same area.
    SLUICE_KERNEL void find_density(Index i, View<BeamPoint const> points, Rules rules, View<float> densities) {
      float density = 0;
      for_each_near(points, i, foot * rules.width(rules.widest()), [&](Index j) {
        float const weight = 1 / (points[j].variance + rules.added_variance);
        float const dz = points[j].z - points[i].z;
        float const height = max(1 - dz * dz * weight / (foot * foot), 0.0F);
        density += height * height * sqrt(weight);
      });
      densities[i] = density;
    }

    /// A track that is measured badly lies far from its peak, so it must be further from denser ones to seed another.
    SLUICE_KERNEL void find_seed(Index i, View<BeamPoint const> points, View<float const> densities, Rules rules,
                                 View<bool> is_seed) {
      bool is_peak = points[i].z != left_out;
      for_each_near(points, i, max(rules.separation, 2 * sqrt(points[i].variance)), [&](Index j) {
        is_peak &= densities[j] < densities[i] || (densities[j] == densities[i] && j >= i);
      });
      is_seed[i] = is_peak;
    }

    SLUICE_KERNEL void follow_seed(Index i, View<BeamPoint const> points, View<bool const> is_seed, Rules rules,
                                   View<Index> seeds, View<Index> leaders, View<bool> is_leader) {
      leaders[i] = -1;
      is_leader[i] = false;
      Index nearest = -1;
      for_each_near(points, i, rules.reach_of_seed(points[i]), [&](Index j) {
        if (!is_seed[j]) return;
        if (nearest < 0 || abs(points[j].z - points[i].z) < abs(points[nearest].z - points[i].z)) nearest = j;
      });
      seeds[i] = nearest;
    }

    /// A vertex is held at the place of its first track, its leader.
    SLUICE_KERNEL void fit_vertices(Index seed, View<BeamPoint const> points, View<Index const> seeds,
                                    View<Index const> order, View<float const> pts, Rules rules, View<Index> leaders,
                                    View<bool> is_leader, View<Vertex> vertices) {
      if (seeds[seed] != seed) return;
      Peak part{points, seeds, seed, seed, seed};
      for_each_near(points, seed, rules.reach_of_seed(rules.widest()), [&](Index j) {
        if (seeds[j] != seed) return;
        part.first = min(part.first, j);
        part.end = j + 1;
      });
      for (Index const end = part.end; part.first < end; part.first = part.end, part.end = end) {
        for (Index uncut = -1; uncut != part.end;) {
          uncut = part.end;
          part.end = part.best_cut(rules.added_variance, rules.min_tracks, rules.min_split_gain);
        }
        double const centre = part.mean(rules.added_variance).mean();
        auto const belongs = [&](BeamPoint point) {
          return abs(point.z - centre) <= rules.max_pull * rules.width(point);
        };
        WeightedMean fit;
        part.for_each([&](Index, BeamPoint point) {
          if (belongs(point)) fit.add(point.z - centre, point.variance);
        });
        if (fit.count < rules.min_tracks) continue;
        Index leader = -1;
        float sum_pt_squared = 0;
        part.for_each([&](Index i, BeamPoint point) {
          if (!belongs(point)) return;
          leaders[i] = leader = leader < 0 ? i : leader;
          sum_pt_squared += pts[order[i]] * pts[order[i]];
        });
        is_leader[leader] = true;
        vertices[leader] = {static_cast<float>(centre + fit.mean()), static_cast<float>(1 / sqrt(fit.weights)),
                            fit.count, static_cast<float>(fit.chi2()), sum_pt_squared};
      }
    }

    SLUICE_KERNEL void write_vertex(Index i, View<Index const> order, View<Index const> leaders,
                                    View<Vertex const> vertices, View<Index const> numbers, PixelVertices::View out,
                                    PixelTrackVertices::View of_tracks) {
      of_tracks.vertex[order[i]] = leaders[i] >= 0 ? numbers[leaders[i]] : -1;
      if (leaders[i] != i) return;
      out.z[numbers[i]] = vertices[i].z;
      out.z_error[numbers[i]] = vertices[i].z_error;
      out.tracks[numbers[i]] = vertices[i].tracks;
      out.chi2[numbers[i]] = vertices[i].chi2;
      out.sum_pt_squared[numbers[i]] = vertices[i].sum_pt_squared;
    }

    struct PixelVertexFinder : Producer {
      Input<TrackEnds> tracks{this, "tracks", "Tracks that share no hit"};
      Output<PixelVertices> vertices{this, "vertices"};
      Output<PixelTrackVertices> of_tracks{this, "of_tracks"};
      Parameter<float> max_z0_error{this, "max_z0_error", 0.2F, "Tracks with a larger one are not used, in mm"};
      Parameter<float> max_beam_chi2{this, "max_beam_chi2", 16, "Tracks that miss the beam by more are not used"};
      Parameter<float> smoothing{this, "smoothing", 0.01F, "Added in quadrature to give a track's width, in mm"};
      Parameter<float> separation{this, "separation", 0.1F, "The least distance between two peaks, in mm"};
      Parameter<float> max_pull{this, "max_pull", 3, "A track joins a vertex within this many of its widths"};
      Parameter<float> split_gain{this, "split_gain", 12,
                                  "A peak is cut in two if its chi2 falls by this much more than it has tracks"};
      Parameter<Index> min_tracks{this, "min_tracks", 3, "The fewest tracks of a vertex"};
      Parameter<Index> max_near_tracks{this, "max_near_tracks", 10'000,
                                       "An event fails if more tracks are within reach of one vertex"};

      void prepare() override {
        require_positive({&max_z0_error, &max_beam_chi2, &max_pull});
        require_not_negative({&smoothing, &separation, &split_gain});
        for (auto const* const count : {&min_tracks, &max_near_tracks}) {
          count->require(**count >= 1, "it must be at least 1");
        }
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(tracks);
        auto const size = in.size();
        Rules const rules{*max_z0_error, *max_beam_chi2, *smoothing * *smoothing, *separation, *max_pull,
                          *split_gain,   *min_tracks};
        auto const keys = ctx.scratch<float>(size);
        auto const points = ctx.scratch<BeamPoint>(size);
        ctx.launch<choose_track>(size, in, rules, keys);
        auto const order = sort_indices(ctx, keys, ctx.scratch<Index>(size));
        ctx.launch<place_point>(size, order, keys, in.z0_error, points);
        if (in.capacity() > *max_near_tracks) {
          ctx.launch<limit_neighbours>(size, points, rules, *max_near_tracks,
                                       ctx.check("it has more tracks near z = {} mm than max_near_tracks; raise that"));
        }

        auto const densities = ctx.scratch<float>(size);
        auto const is_seed = ctx.scratch<bool>(size);
        auto const seeds = ctx.scratch<Index>(size);
        auto const leaders = ctx.scratch<Index>(size);
        auto const is_leader = ctx.scratch<bool>(size);
        ctx.launch<find_density>(size, points, rules, densities);
        ctx.launch<find_seed>(size, points, densities, rules, is_seed);
        ctx.launch<follow_seed>(size, points, is_seed, rules, seeds, leaders, is_leader);

        auto const fitted = ctx.scratch<Vertex>(size);
        auto const numbers = ctx.scratch<Index>(size);
        auto const count = ctx.scalar<Index>();
        ctx.launch<fit_vertices>(size, points, seeds, order, in.pt, rules, leaders, is_leader, fitted);
        exclusive_scan(ctx, is_leader, numbers, count);
        ctx.launch<write_vertex>(size, order, leaders, fitted, numbers,
                                 ctx.make(vertices, size_on_device(count, in.capacity() / *min_tracks)),
                                 ctx.make(of_tracks, size));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelVertexFinder, "Clusters tracks along z by their density, and fits a vertex to each cluster");
}  // namespace sluice::pixel
