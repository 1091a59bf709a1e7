#include <limits>

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "DataFormats/Pixel/interface/PixelHits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "plugins/Pixel/src/Requirements.h"

namespace sluice::pixel {
  namespace {
    using Point = PixelModule::Point;

    /// The standard deviation of what is spread evenly over a length of 1.
    constexpr float even_spread = 0.28867513F;
    constexpr float any_slope = std::numeric_limits<float>::infinity();

    struct ClusterModel {
      float shared_charge_error;
      Index widest;
      Index shortest_whole;
      float length_tolerance;
    };

    SLUICE_KERNEL Point position(PixelModule const& on, float channel_u, float channel_v) {
      float const u = (channel_u + 0.5F * static_cast<float>(1 - on.channels_u)) * on.pitch_u + on.lorentz_shift;
      float const v = (channel_v + 0.5F * static_cast<float>(1 - on.channels_v)) * on.pitch_v;
      return {on.centre.x + (u * on.u.x + v * on.v.x), on.centre.y + (u * on.u.y + v * on.v.y),
              on.centre.z + (u * on.u.z + v * on.v.z)};
    }

    SLUICE_KERNEL float angle_of(Point const& at, BeamSpot const& beam) {
      return fast_atan2<13>(at.y - beam.y, at.x - beam.x);
    }

    SLUICE_KERNEL void bin_cluster(Index i, PixelClusters::ConstView clusters, View<PixelModule const> modules,
                                   BeamSpot beam, View<Index> bins) {
      auto const& module = modules[clusters.module[i]];
      bins[i] = PixelHitIndex::bin(module.layer, angle_of(position(module, clusters.u[i], clusters.v[i]), beam));
    }

    /// What the outline of a cluster tells about the particle that made it.
    struct Shape {
      SLUICE_KERNEL Shape(PixelClusters::ConstView const& clusters, Index i, PixelModule const& module,
                          ClusterModel const& model)
          : size_u(clusters.max_u[i] - clusters.min_u[i] + 1),
            size_v(clusters.max_v[i] - clusters.min_v[i] + 1),
            is_cut(clusters.min_u[i] == 0 || clusters.min_v[i] == 0 || clusters.max_u[i] == module.channels_u - 1 ||
                   clusters.max_v[i] == module.channels_v - 1),
            is_merged(size_u > model.widest) {}

      /// In channels.
      SLUICE_KERNEL float error(Index size, ClusterModel const& model) const {
        return size == 1 || is_cut || is_merged ? even_spread * static_cast<float>(size) : model.shared_charge_error;
      }

      Index size_u;
      Index size_v;
      bool is_cut;
      bool is_merged;
    };

    SLUICE_KERNEL void write_hit(Index hit, View<Index const> order, PixelClusters::ConstView clusters,
                                 View<PixelModule const> modules, View<PixelLayer const> layers, BeamSpot beam,
                                 ClusterModel model, PixelHits::View out) {
      Index const cluster = order[hit];
      auto const& module = modules[clusters.module[cluster]];
      Point const at = position(module, clusters.u[cluster], clusters.v[cluster]);
      float const x = at.x - beam.x;
      float const y = at.y - beam.y;
      float const r = sqrt(x * x + y * y);
      Shape const shape(clusters, cluster, module, model);
      float const error_u = module.pitch_u * shape.error(shape.size_u, model);
      float error_v = module.pitch_v * shape.error(shape.size_v, model);

      float min_slope = 0;
      float max_slope = any_slope;
      constexpr float along_z = 0.99F;
      if (layers[module.layer].is_barrel && abs(module.v.z) > along_z) {
        // A path of n channels lights more than n pixels, and fewer than n + 2.
        float const slope_per_channel = module.pitch_v / module.depth;
        auto const length = static_cast<float>(shape.size_v);
        float const facing = abs(x * module.u.y - y * module.u.x) / r;
        if (!shape.is_merged) min_slope = max(length - 2 - model.length_tolerance, 0.0F) * slope_per_channel * facing;
        if (!shape.is_cut && shape.size_v >= model.shortest_whole) {
          max_slope = (length + model.length_tolerance) * slope_per_channel;
        }
        // The part beyond the edge is as long as a track from the middle of the beam spot would make it, at most.
        if (shape.is_cut) error_v = max(error_v, even_spread * module.depth * abs(at.z - beam.z) / r);
      }

      auto const error_along = [&](float along_u, float along_v) {
        return sqrt(along_u * error_u * along_u * error_u + along_v * error_v * along_v * error_v);
      };
      out.x[hit] = at.x;
      out.y[hit] = at.y;
      out.z[hit] = at.z;
      out.r[hit] = r;
      out.phi[hit] = angle_of(at, beam);
      out.error_r[hit] = error_along(x * module.u.x + y * module.u.y, x * module.v.x + y * module.v.y) / r;
      out.error_rphi[hit] = error_along(x * module.u.y - y * module.u.x, x * module.v.y - y * module.v.x) / r;
      out.error_z[hit] = error_along(module.u.z, module.v.z);
      out.min_slope[hit] = min_slope;
      out.max_slope[hit] = max_slope;
      out.layer[hit] = module.layer;
      out.module[hit] = clusters.module[cluster];
      out.cluster[hit] = cluster;
    }

    struct PixelHitFinder : Producer {
      Input<PixelClusters> clusters{this, "clusters", "Each gives a hit"};
      Input<PixelGeometry> geometry{this, "geometry", "The modules and layers"};
      HostInput<BeamSpot> beam{this, "beam", "Radii and angles are taken around it"};
      Output<PixelHits> hits{this, "hits"};
      Output<Index[]> index{this, "index"};
      Parameter<float> shared_charge_error{this, "shared_charge_error", 0.2F,
                                           "The error of a position between two or more channels, in channels"};
      Parameter<Index> widest{this, "max_width", 3, "A cluster with more channels along u may hold several particles"};
      Parameter<Index> shortest_whole{this, "min_whole_length", 4,
                                      "A barrel cluster with fewer channels along z may be a piece of a longer one"};
      Parameter<float> length_tolerance{this, "length_tolerance", 1,
                                        "By how many channels a barrel cluster may differ from a track's path"};

      void prepare() override {
        shared_charge_error.require(*shared_charge_error >= 0.001F && *shared_charge_error <= 10,
                                    "it must be from 0.001 to 10");
        require_not_negative({&length_tolerance});
        for (auto const* const size : {&widest, &shortest_whole}) size->require(**size >= 0, "it cannot be negative");
      }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(clusters);
        auto const& detector = ctx.get(geometry);
        auto const bins = ctx.scratch<Index>(in.size());
        auto const order = ctx.scratch<Index>(in.size());
        ctx.launch<bin_cluster>(in.size(), in, detector.modules, ctx.get(beam), bins);
        associate(ctx, bins, ctx.make(index, detector.layers.capacity() * PixelHitIndex::bins_per_layer + 1), order);
        ClusterModel const model{*shared_charge_error, *widest, *shortest_whole, *length_tolerance};
        ctx.launch<write_hit>(in.size(), order, in, detector.modules, detector.layers, ctx.get(beam), model,
                              ctx.make(hits, in.size()));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelHitFinder, "Places clusters in space, with errors, and indexes them by layer and angle");
}  // namespace sluice::pixel
