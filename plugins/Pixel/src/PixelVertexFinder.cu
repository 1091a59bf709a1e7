// Density-peak clustering along z: a track seeds a vertex if no denser track is near. Tracks then join the seed that
// suits them best, and each vertex is the weighted mean of its tracks.

#include <limits>

#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    constexpr float left_out = std::numeric_limits<float>::infinity();

    struct Rules {
      /// No track belongs to a vertex that is further away.
      SLUICE_KERNEL float reach() const { return max_pull * max_z0_error; }

      float max_z0_error;
      float max_beam_chi2;
      float smoothing;
      float separation;
      float max_pull;
      Index min_tracks;
    };

    struct alignas(8) Point {
      float z;
      float variance;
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
    SLUICE_KERNEL void for_each_near(View<Point const> const& points, Index i, float reach, F f) {
      float const z = points[i].z;
      Index j = i;
      while (j > 0 && z - points[j - 1].z <= reach) --j;
      for (; j < points.size() && points[j].z - z <= reach; ++j) f(j);
    }

    SLUICE_KERNEL void choose_track(Index i, PixelTracks::ConstView tracks, Rules rules, View<float> keys) {
      bool const is_used = tracks.z0_error[i] > 0 && tracks.z0_error[i] <= rules.max_z0_error &&
                           tracks.beam_chi2[i] <= rules.max_beam_chi2 && abs(tracks.z0[i]) < left_out;
      keys[i] = is_used ? tracks.z0[i] : left_out;
    }

    SLUICE_KERNEL void place_point(Index i, View<Index const> order, View<float const> keys,
                                   View<float const> z0_errors, View<Point> points) {
      points[i] = {keys[order[i]], z0_errors[order[i]] * z0_errors[order[i]]};
    }

    /// Each track adds a bump as wide as its error, and of the same area.
    SLUICE_KERNEL void find_density(Index i, View<Point const> points, Rules rules, View<float> densities) {
      float density = 0;
      for_each_near(points, i, rules.reach(), [&](Index j) {
        // This parabola squared is about a Gaussian that ends at 2.6 standard deviations.
        float const weight = 1 / (points[j].variance + rules.smoothing * rules.smoothing);
        float const dz = points[j].z - points[i].z;
        float const height = max(1 - dz * dz * weight / 7, 0.0F);
        density += height * height * sqrt(weight);
      });
      densities[i] = density;
    }

    /// A track that is measured badly lies far from its peak, so it must be further from denser ones to seed another.
    SLUICE_KERNEL void find_seed(Index i, View<Point const> points, View<float const> densities, Rules rules,
                                 View<bool> is_seed) {
      bool is_peak = points[i].z != left_out;
      for_each_near(points, i, max(rules.separation, 2 * sqrt(points[i].variance)), [&](Index j) {
        is_peak &= densities[j] < densities[i] || (densities[j] == densities[i] && j >= i);
      });
      is_seed[i] = is_peak;
    }

    SLUICE_KERNEL void follow_seed(Index i, View<Point const> points, View<bool const> is_seed, Rules rules,
                                   View<Index> seeds) {
      Index nearest = -1;
      float const variance = points[i].variance + rules.smoothing * rules.smoothing;
      for_each_near(points, i, rules.max_pull * sqrt(variance), [&](Index j) {
        if (!is_seed[j]) return;
        if (nearest < 0 || abs(points[j].z - points[i].z) < abs(points[nearest].z - points[i].z)) nearest = j;
      });
      seeds[i] = nearest;
    }

    SLUICE_KERNEL void fit_vertex(Index i, View<Point const> points, View<Index const> seeds, View<Index const> order,
                                  View<float const> pts, Rules rules, View<Vertex> vertices, View<bool> is_vertex) {
      is_vertex[i] = false;
      if (seeds[i] != i) return;
      double weights = 0;
      double moment = 0;
      double squares = 0;
      Vertex vertex{};
      for_each_near(points, i, rules.reach() + rules.max_pull * rules.smoothing, [&](Index j) {
        if (seeds[j] != i) return;
        double const dz = double{points[j].z} - points[i].z;
        weights += 1.0 / points[j].variance;
        moment += dz / points[j].variance;
        squares += dz * dz / points[j].variance;
        vertex.sum_pt_squared += pts[order[j]] * pts[order[j]];
        ++vertex.tracks;
      });
      vertex.z = static_cast<float>(points[i].z + moment / weights);
      vertex.z_error = static_cast<float>(1 / sqrt(weights));
      vertex.chi2 = static_cast<float>(max(squares - moment * moment / weights, 0.0));
      vertices[i] = vertex;
      is_vertex[i] = vertex.tracks >= rules.min_tracks;
    }

    SLUICE_KERNEL void write_vertex(Index i, View<Index const> order, View<Index const> seeds,
                                    View<Vertex const> vertices, View<bool const> is_vertex, View<Index const> numbers,
                                    PixelVertices::View out, PixelTrackVertices::View of_tracks) {
      of_tracks.vertex[order[i]] = seeds[i] >= 0 && is_vertex[seeds[i]] ? numbers[seeds[i]] : -1;
      if (!is_vertex[i]) return;
      out.z[numbers[i]] = vertices[i].z;
      out.z_error[numbers[i]] = vertices[i].z_error;
      out.tracks[numbers[i]] = vertices[i].tracks;
      out.chi2[numbers[i]] = vertices[i].chi2;
      out.sum_pt_squared[numbers[i]] = vertices[i].sum_pt_squared;
    }

    struct PixelVertexFinder : Producer {
      Input<PixelTracks> tracks{this, "tracks", "Tracks that share no hit"};
      Output<PixelVertices> vertices{this, "vertices"};
      Output<PixelTrackVertices> of_tracks{this, "of_tracks"};
      Parameter<float> max_z0_error{this, "max_z0_error", 0.4F, "Tracks with a larger one are not used, in mm"};
      Parameter<float> max_beam_chi2{this, "max_beam_chi2", 16, "Tracks that miss the beam by more are not used"};
      Parameter<float> smoothing{this, "smoothing", 0.02F, "The least width that a track has in the density, in mm"};
      Parameter<float> separation{this, "separation", 0.1F, "The least distance between two peaks, in mm"};
      Parameter<float> max_pull{this, "max_pull", 3, "A track joins a peak within this many of its widths"};
      Parameter<Index> min_tracks{this, "min_tracks", 3, "The fewest tracks of a vertex"};

      void prepare() override {
        require_positive({&max_z0_error, &max_beam_chi2, &max_pull});
        require_not_negative({&smoothing, &separation});
        min_tracks.require(*min_tracks >= 1, "it must be at least 1");
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(tracks);
        auto const size = in.size();
        Rules const rules{*max_z0_error, *max_beam_chi2, *smoothing, *separation, *max_pull, *min_tracks};
        auto const keys = ctx.scratch<float>(size);
        auto const points = ctx.scratch<Point>(size);
        ctx.launch<choose_track>(size, in, rules, keys);
        auto const order = sort_indices(ctx, keys, ctx.scratch<Index>(size));
        ctx.launch<place_point>(size, order, keys, in.z0_error, points);

        auto const densities = ctx.scratch<float>(size);
        auto const is_seed = ctx.scratch<bool>(size);
        auto const seeds = ctx.scratch<Index>(size);
        ctx.launch<find_density>(size, points, rules, densities);
        ctx.launch<find_seed>(size, points, densities, rules, is_seed);
        ctx.launch<follow_seed>(size, points, is_seed, rules, seeds);

        auto const fitted = ctx.scratch<Vertex>(size);
        auto const is_vertex = ctx.scratch<bool>(size);
        auto const numbers = ctx.scratch<Index>(size);
        auto const count = ctx.scalar<Index>();
        ctx.launch<fit_vertex>(size, points, seeds, order, in.pt, rules, fitted, is_vertex);
        exclusive_scan(ctx, is_vertex, numbers, count);
        ctx.launch<write_vertex>(size, order, seeds, fitted, is_vertex, numbers,
                                 ctx.make(vertices, size_on_device(count, in.capacity() / *min_tracks)),
                                 ctx.make(of_tracks, size));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelVertexFinder, "Clusters tracks along z by their density, and fits a vertex to each cluster");
}  // namespace sluice::pixel
