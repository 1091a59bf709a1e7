// Nothing in the reconstruction reads the names.

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Launch/interface/Association.h"

namespace sluice::pixel {
  namespace {
    SLUICE_TABLE(CellValues, (float, value));
    SLUICE_TABLE(HitClusters, (std::int32_t, cluster));

    /// The simulated hit of any of a cluster's cells, and whether others have another.
    struct Origin {
      std::int64_t hit_id;
      Index is_mixed;
    };

    SLUICE_KERNEL void clear_origin(Index cluster, View<Origin> origins) { origins[cluster] = {}; }

    SLUICE_KERNEL void check_sizes(Index, View<float const> values, View<std::int64_t const> ids,
                                   View<Index const> digis, Check same_cells) {
      same_cells.require(ids.size() == values.size() && digis.size() == values.size(), values.size());
    }

    SLUICE_KERNEL void note_origin(Index cell, View<std::int64_t const> ids, View<Index const> digis,
                                   View<Index const> clusters, View<Origin> origins, View<Index> cluster_of,
                                   Check belongs) {
      cluster_of[cell] = -1;
      if (cell >= ids.size() || cell >= digis.size() || digis[cell] < 0) return;
      if (!belongs.require(digis[cell] < clusters.size() && clusters[digis[cell]] < origins.size(), cell)) return;
      Index const cluster = cluster_of[cell] = clusters[digis[cell]];
      if (cluster >= 0) atomic_store(origins[cluster].hit_id, ids[cell]);
    }

    SLUICE_KERNEL void note_mixture(Index cell, View<std::int64_t const> ids, View<Index const> cluster_of,
                                    View<Origin> origins) {
      Index const cluster = cluster_of[cell];
      if (cluster >= 0 && origins[cluster].hit_id != ids[cell]) atomic_store(origins[cluster].is_mixed, 1);
    }

    SLUICE_KERNEL void keep_mixed(Index cell, View<Origin const> origins, View<Index> cluster_of) {
      if (cluster_of[cell] >= 0 && origins[cluster_of[cell]].is_mixed == 0) cluster_of[cell] = -1;
    }

    template <class Less>
    SLUICE_KERNEL void heap_sort(Index* items, Index count, Less less) {
      auto const sink = [&](Index item, Index place, Index end) {
        while (place < end / 2) {
          Index child = 2 * place + 1;
          if (child + 1 < end && less(items[child], items[child + 1])) ++child;
          if (!less(item, items[child])) break;
          items[place] = items[child];
          place = child;
        }
        items[place] = item;
      };
      for (Index place = count / 2; place-- > 0;) sink(items[place], place, count);
      for (Index end = count - 1; end > 0; --end) {
        Index const last = items[end];
        items[end] = items[0];
        sink(last, 0, end);
      }
    }

    /// Chooses the lowest of the simulated hits that gave the cluster most.
    SLUICE_KERNEL void settle_mixture(Index cluster, View<float const> values, View<std::int64_t const> ids,
                                      View<Index const> starts, View<Index> cells, View<Origin> origins) {
      Index const first = starts[cluster];
      Index const end = starts[cluster + 1];
      if (first == end) return;
      // The order of the cells must not show in the sums.
      heap_sort(&cells[first], end - first,
                [&](Index a, Index b) { return ids[a] != ids[b] ? ids[a] < ids[b] : values[a] < values[b]; });
      double most = 0;
      for (Index place = first; place < end;) {
        bool const is_first = place == first;
        auto const id = ids[cells[place]];
        double sum = 0;
        for (; place < end && ids[cells[place]] == id; ++place) sum += values[cells[place]];
        if (!is_first && sum <= most) continue;
        most = sum;
        origins[cluster].hit_id = id;
      }
    }

    SLUICE_KERNEL void name_hit(Index hit, View<Index const> clusters, View<Origin const> origins, HitIds::View out,
                                Check has_cluster) {
      bool const is_known = has_cluster.require(clusters[hit] >= 0 && clusters[hit] < origins.size(), hit);
      out.hit_id[hit] = is_known ? origins[clusters[hit]].hit_id : 0;
    }

    struct PixelHitNaming : Producer {
      Input<CellValues> cells{this, "cells", "What was read out"};
      Input<HitIds> cell_ids{this, "cell_ids", "The simulated hit behind each cell"};
      Input<CellDigis> digis{this, "digis", "The digi of each cell"};
      Input<DigiClusters> clusters{this, "clusters", "The cluster of each digi"};
      Input<HitClusters> hits{this, "hits", "The hits to name"};
      Output<HitIds> hit_ids{this, "hit_ids"};

      void produce(ScopedContext& ctx) const override {
        auto const values = ctx.get(cells).value;
        auto const ids = ctx.get(cell_ids).hit_id;
        auto const digi = ctx.get(digis).digi;
        auto const of_hits = ctx.get(hits).cluster;
        ctx.launch<check_sizes>(1, values, ids, digi, ctx.check("there are {} cells, but not as many ids and digis"));

        // Nearly all clusters come from one simulated hit, and need no sums.
        auto const origins = ctx.scratch<Origin>(of_hits.size());
        auto const cluster_of = ctx.scratch<Index>(values.size());
        ctx.launch<clear_origin>(origins.size(), origins);
        ctx.launch<note_origin>(values.size(), ids, digi, ctx.get(clusters).cluster, origins, cluster_of,
                                ctx.check("cell {} is in a digi or a cluster that the other inputs lack"));
        ctx.launch<note_mixture>(values.size(), ids, cluster_of, origins);
        ctx.launch<keep_mixed>(values.size(), origins, cluster_of);

        auto const starts = ctx.scratch<Index>(capacity_of(of_hits).map([](Index count) { return count + 1; }));
        auto const mixed_cells = ctx.scratch<Index>(values.size());
        associate(ctx, cluster_of, starts, mixed_cells);
        ctx.launch<settle_mixture>(origins.size(), values, ids, starts, mixed_cells, origins);
        ctx.launch<name_hit>(of_hits.size(), of_hits, origins, ctx.make(hit_ids, of_hits.size()),
                             ctx.check("hit {} is of a cluster that the other inputs lack"));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelHitNaming, "Names each hit after the simulated hit that gave its cluster most charge");
}  // namespace sluice::pixel
