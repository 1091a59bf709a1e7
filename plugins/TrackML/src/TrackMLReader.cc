#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "plugins/TrackML/src/FolderSource.h"

namespace sluice::trackml {
  namespace {
    SLUICE_TABLE(TruthRows, (std::int64_t, hit_id), (std::int64_t, particle_id));
    SLUICE_TABLE(ParticleRows, (std::int64_t, particle_id), (float, vx), (float, vy), (float, vz), (double, px),
                 (double, py), (double, pz));

    /// For each particle, a bit for each pixel layer in which it has a hit.
    using LayersHit = std::unordered_map<std::int64_t, std::uint64_t>;
    static_assert(PixelGeometry::most_layers <= 64);

    class TrackMLReader final : public FolderSource {
      std::uint64_t total() const override { return events().size(); }

      /// Parsing is most of the work, so each event counts as a whole batch unless it is small.
      std::size_t event_bytes(std::uint64_t place) const override {
        constexpr std::size_t for_each_file_byte = 4;
        std::error_code unreadable;
        auto const bytes = std::filesystem::file_size(events()[place].cells, unreadable);
        return unreadable ? 0 : for_each_file_byte * bytes;
      }

      void fill(std::uint64_t place, SourceContext& ctx) const override {
        auto const& files = events()[place];
        ctx.set_number(files.number);
        ctx.set_origin(files.input);
        Event const event(files, detector());
        event.write_cells(ctx.make(cells(), event.cell_count()));
        event.write_hit_ids(ctx.make(hit_ids_, event.cell_count()));
        make_particles(files, make_truth(files, event, ctx), ctx);
      }

      LayersHit make_truth(EventFiles const& files, Event const& event, SourceContext& ctx) const {
        if (!files.truth) {
          *ctx.make(truth_, 0).is_known = false;
          return {};
        }
        auto const rows = read_table<TruthRows>(*files.truth);
        auto const out = ctx.make(truth_, rows.size());
        *out.is_known = true;
        std::ranges::copy(rows.hit_id, out.hit_id.begin());
        std::ranges::copy(rows.particle_id, out.particle_id.begin());
        LayersHit layers;
        for (Index i = 0; i < rows.size(); ++i) {
          Index const layer = event.layer_of(rows.hit_id[i], *files.truth);
          if (layer >= 0) layers[rows.particle_id[i]] |= std::uint64_t{1} << layer;
        }
        return layers;
      }

      void make_particles(EventFiles const& files, LayersHit const& layers, SourceContext& ctx) const {
        if (!files.particles) {
          ctx.make(particles_, 0);
          return;
        }
        auto const rows = read_table<ParticleRows>(*files.particles);
        auto const out = ctx.make(particles_, rows.size());
        std::unordered_set<std::int64_t> seen;
        for (Index i = 0; i < rows.size(); ++i) {
          if (!seen.insert(rows.particle_id[i]).second) {
            throw Error("{}: particle_id {} is listed twice", files.particles->string(), rows.particle_id[i]);
          }
          if (!std::isfinite(rows.px[i] + rows.py[i] + rows.pz[i] + rows.vx[i] + rows.vy[i] + rows.vz[i])) {
            throw Error("{}: particle_id {} has a vertex or momentum that is not finite", files.particles->string(),
                        rows.particle_id[i]);
          }
          double const pt = sqrt(rows.px[i] * rows.px[i] + rows.py[i] * rows.py[i]);
          auto const hit = layers.find(rows.particle_id[i]);
          out.particle_id[i] = rows.particle_id[i];
          out.vx[i] = rows.vx[i];
          out.vy[i] = rows.vy[i];
          out.vz[i] = rows.vz[i];
          out.pt[i] = static_cast<float>(pt);
          out.eta[i] = static_cast<float>(sluice::asinh(rows.pz[i] / pt));
          out.layers[i] = hit == layers.end() ? 0 : std::popcount(hit->second);
        }
      }

      HostOutput<HitIds> hit_ids_{this, "hit_ids"};
      HostOutput<HitTruth> truth_{this, "truth"};
      HostOutput<Particles> particles_{this, "particles"};
    };
  }  // namespace

  SLUICE_MODULE(TrackMLReader, "Reads the pixel cells of TrackML events, and their truth where there is any");
}  // namespace sluice::trackml
