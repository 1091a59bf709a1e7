// Works on runs, the unbroken lines of pixels along v. There are far fewer of them than pixels, and the work is linear
// in their number for a cluster of any size.

#include "DataFormats/Pixel/interface/PixelCells.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Select.h"
#include "plugins/Pixel/src/DisjointSets.h"

namespace sluice::pixel {
  namespace {
    struct alignas(8) Run {
      std::uint32_t line;  ///< Module and u. The lines of two modules are never neighbours.
      std::uint16_t first_v;
      std::uint16_t last_v;
    };

    /// Integers, so that the order of the additions does not matter. The limits of the geometry keep them in range.
    struct Sums {
      std::uint64_t charge;
      std::uint64_t weight;
      std::uint64_t weighted_u;
      std::uint64_t weighted_v;
      Index max_u;
      Index min_v;
      Index max_v;
    };

    SLUICE_KERNEL bool continues_run(PixelDigis::ConstView const& digis, Index i) {
      return digis.v[i] == digis.v[i - 1] + 1 && digis.u[i] == digis.u[i - 1] && digis.module[i] == digis.module[i - 1];
    }

    SLUICE_KERNEL void mark_run_start(Index i, PixelDigis::ConstView digis, View<bool> starts_run) {
      starts_run[i] = i == 0 || !continues_run(digis, i);
    }

    SLUICE_KERNEL Index end_of_run(View<Index const> const& first_digis, Index run, Index digis) {
      return run + 1 < first_digis.size() ? first_digis[run + 1] : digis;
    }

    SLUICE_KERNEL void describe_run(Index run, View<Index const> first_digis, PixelDigis::ConstView digis,
                                    View<Run> runs, View<Sums> sums, View<Index> parents) {
      Index const first = first_digis[run];
      Index const end = end_of_run(first_digis, run, digis.size());
      std::uint16_t const u = digis.u[first];
      Run const own{std::uint32_t{digis.module[first]} << 16 | u, digis.v[first], digis.v[end - 1]};
      Sums sum{0, 0, 0, 0, u, own.first_v, own.last_v};
      for (Index i = first; i < end; ++i) {
        // A cluster without charge has a position too.
        std::uint64_t const weight = max(digis.charge[i], 1);
        sum.charge += digis.charge[i];
        sum.weight += weight;
        sum.weighted_v += weight * (own.first_v + i - first);
      }
      sum.weighted_u = sum.weight * u;
      runs[run] = own;
      sums[run] = sum;
      parents[run] = run;
    }

    /// Joins a run to those of the line before that it touches.
    SLUICE_KERNEL void join_neighbours(Index run, View<Run const> runs, View<Index> parents) {
      Run const own = runs[run];
      auto const is_too_early = [&](Run const& other) {
        return other.line + 1 < own.line || (other.line + 1 == own.line && other.last_v + 1 < own.first_v);
      };
      // They are seldom far back, so the search widens from here before it halves.
      Index first = run;
      Index step = 1;
      for (; step <= first && !is_too_early(runs[first - step]); step *= 2) first -= step;
      for (step /= 2; step > 0; step /= 2) {
        if (step <= first && !is_too_early(runs[first - step])) first -= step;
      }
      for (Index other = first; runs[other].line + 1 == own.line && runs[other].first_v <= own.last_v + 1; ++other) {
        DisjointSets{parents}.join(run, other);
      }
    }

    SLUICE_KERNEL void add_to_root(Index run, View<Index> parents, View<Sums> sums, View<Index> roots) {
      Index const root = roots[run] = DisjointSets{parents}.root_of(run);
      if (root == run) return;
      Sums const own = sums[run];
      Sums& all = sums[root];
      atomic_add(all.charge, own.charge);
      atomic_add(all.weight, own.weight);
      atomic_add(all.weighted_u, own.weighted_u);
      atomic_add(all.weighted_v, own.weighted_v);
      atomic_max(all.max_u, own.max_u);
      atomic_min(all.min_v, own.min_v);
      atomic_max(all.max_v, own.max_v);
    }

    SLUICE_KERNEL void mark_cluster(Index run, View<Index const> roots, View<Sums const> sums, std::uint64_t threshold,
                                    View<bool> is_cluster) {
      is_cluster[run] = roots[run] == run && sums[run].charge >= threshold;
    }

    SLUICE_KERNEL void write_cluster(Index run, View<Run const> runs, View<Sums const> sums,
                                     View<bool const> is_cluster, View<Index const> numbers, PixelClusters::View out) {
      if (!is_cluster[run]) return;
      Index const cluster = numbers[run];
      Sums const sum = sums[run];
      out.module[cluster] = static_cast<std::uint16_t>(runs[run].line >> 16);
      out.u[cluster] = static_cast<float>(static_cast<double>(sum.weighted_u) / static_cast<double>(sum.weight));
      out.v[cluster] = static_cast<float>(static_cast<double>(sum.weighted_v) / static_cast<double>(sum.weight));
      out.min_u[cluster] = static_cast<std::uint16_t>(runs[run].line);
      out.max_u[cluster] = static_cast<std::uint16_t>(sum.max_u);
      out.min_v[cluster] = static_cast<std::uint16_t>(sum.min_v);
      out.max_v[cluster] = static_cast<std::uint16_t>(sum.max_v);
      out.charge[cluster] = static_cast<float>(sum.charge);
    }

    SLUICE_KERNEL void label_digis(Index run, View<Index const> first_digis, View<Index const> roots,
                                   View<bool const> is_cluster, View<Index const> numbers, DigiClusters::View out) {
      Index const cluster = is_cluster[roots[run]] ? numbers[roots[run]] : -1;
      for (Index i = first_digis[run], end = end_of_run(first_digis, run, out.size()); i < end; ++i) {
        out.cluster[i] = cluster;
      }
    }

    struct PixelClusterFinder : Producer {
      Input<PixelDigis> digis{this, "digis", "Calibrated pixels"};
      Output<PixelClusters> clusters{this, "clusters"};
      Output<DigiClusters> of_digis{this, "of_digis"};
      Parameter<Index> threshold{this, "threshold", 0, "The least charge of a cluster, in electrons"};

      void prepare() override { threshold.require(*threshold >= 0, "it cannot be negative"); }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(digis);
        auto const starts_run = ctx.scratch<bool>(in.size());
        ctx.launch<mark_run_start>(in.size(), in, starts_run);
        auto const first_digis =
            select_indices(ctx, starts_run, ctx.scratch<Index>(in.capacity()), ctx.scalar<Index>());
        auto const size = first_digis.size();

        auto const runs = ctx.scratch<Run>(size);
        auto const sums = ctx.scratch<Sums>(size);
        auto const parents = ctx.scratch<Index>(size);
        auto const roots = ctx.scratch<Index>(size);
        ctx.launch<describe_run>(size, first_digis, in, runs, sums, parents);
        ctx.launch<join_neighbours>(size, runs, parents);
        ctx.launch<add_to_root>(size, parents, sums, roots);

        auto const is_cluster = ctx.scratch<bool>(size);
        auto const numbers = ctx.scratch<Index>(size);
        auto const count = ctx.scalar<Index>();
        ctx.launch<mark_cluster>(size, roots, sums, *threshold, is_cluster);
        exclusive_scan(ctx, is_cluster, numbers, count);
        ctx.launch<label_digis>(size, first_digis, roots, is_cluster, numbers, ctx.make(of_digis, in.size()));
        // All later buffers and copies follow this size, which is far below the number of digis.
        Index const found = co_await ctx.read(count);
        ctx.launch<write_cluster>(size, runs, sums, is_cluster, numbers, ctx.make(clusters, found));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelClusterFinder, "Groups the pixels of each module that touch at a side or a corner");
}  // namespace sluice::pixel
