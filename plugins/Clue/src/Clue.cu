// CLUE, the density clustering of Rovere et al., arXiv:2001.09761.

#include <algorithm>

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Clue/src/Followers.h"
#include "plugins/Clue/src/Parameters.h"
#include "plugins/Clue/src/Precision.h"

namespace sluice::clue {
  namespace {
    struct Clue : Parameters {
      Output<HitClusters> clusters{this, "clusters"};

      std::optional<double> cpu_nanoseconds_per_row() const override { return coordinates->size() > 2 ? 600 : 150; }

      void prepare() override {
        settings_ = checked();
        needs_float64_ = std::ranges::any_of(
            settings_.dimensions, [&](auto const& dimension) { return float32_blurs_seam(settings_, dimension); });
        for (auto const& name : *coordinates) hits.add({name, ColumnType::float32}, Reading::unrounded);
        hits.add({"layer", ColumnType::int32, 0}, Reading::declared);
        hits.add({"weight", ColumnType::float32, 1}, Reading::any_type);
      }

      void produce(ScopedContext& ctx) const override {
        auto const dimensions = settings_.dimensions.size();
        auto const layer = column<std::int32_t>(ctx, dimensions);
        auto const weight = column<float>(ctx, dimensions + 1);
        auto const out = ctx.make(clusters, layer.size());
        SearchRoom const room(ctx, capacity_of(layer), dimensions);
        auto const is_float32 = [](Column const& stored) { return stored.type == ColumnType::float32; };
        if (!needs_float64_ && std::ranges::all_of(std::span(hits.type.columns).first(dimensions), is_float32)) {
          search(ctx, settings_, Points<float>{layer.size(), all_coordinates<float>(ctx), layer, weight}, room, out);
        } else {
          Points<double> wide{layer.size(), all_coordinates<double>(ctx), layer, weight};
          if (!needs_float64_) search(ctx, settings_, split_by_precision(ctx, settings_, wide), room, out);
          search(ctx, settings_, wide, room, out);
        }
        auto const seeds_before = ctx.scratch<Index>(layer.size());
        exclusive_scan(ctx, out.is_seed, seeds_before);
        ctx.launch<assign_cluster>(layer.size(), room.leaders, seeds_before, out.cluster);
      }

     private:
      template <class T>
      DeviceSpan<T const> column(ScopedContext& ctx, std::size_t place, double tolerance = 0) const {
        DeviceSpan<T const> found;
        ctx.visit(hits, place, [&]<class Stored>(DeviceSpan<Stored const> const& cells) {
          if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, Stored>)
            found = converted<T>(ctx, cells, tolerance);
        });
        return found;
      }

      template <class Real>
      Columns<Real> all_coordinates(ScopedContext& ctx) const {
        Columns<Real> columns;
        for (auto const& dimension : settings_.dimensions)
          columns.push_back(column<Real>(ctx, columns.size(), tolerance_of(settings_, dimension)));
        return columns;
      }

      Settings settings_{};
      bool needs_float64_ = false;
    };
  }  // namespace

  SLUICE_MODULE(Clue, "Clusters weighted points by their density");
}  // namespace sluice::clue
