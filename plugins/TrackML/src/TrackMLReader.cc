#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "plugins/TrackML/src/FolderSource.h"

namespace sluice::trackml {
  namespace {
    SLUICE_TABLE(TruthRows, (std::int64_t, hit_id), (std::int64_t, particle_id));
    SLUICE_TABLE(ParticleRows, (std::int64_t, particle_id), (float, vx), (float, vy), (float, vz), (double, px),
                 (double, py), (double, pz));

    /// A hit in the pixel detector.
    struct LayerHit {
      std::int64_t particle_id;
      Index layer;
    };

    class TrackMLReader final : public FolderSource {
      std::uint64_t total() const override { return events().size(); }

      std::optional<InputSize> estimate_size() override {
        constexpr double bytes_in_text = 24;
        constexpr double bytes_in_gzip = 6;
        InputSize size;
        try {
          for (auto const& event : list_events(folders())) {
            size.events += 1;
            size.rows += static_cast<double>(std::filesystem::file_size(event.cells)) /
                         (event.cells.extension() == ".gz" ? bytes_in_gzip : bytes_in_text);
          }
        } catch (std::exception const&) {  // NOLINT(bugprone-empty-catch): `open` says what is wrong
        }
        return size;
      }

      std::string attachment() const override {
        return *keeps_detector_ && !folders().empty() ? Detector::attachment_of(folders().front()) : "";
      }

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

      std::vector<LayerHit> make_truth(EventFiles const& files, Event const& event, SourceContext& ctx) const {
        if (!files.truth) {
          *ctx.make(truth_, 0).is_known = false;
          return {};
        }
        auto const rows = read_table<TruthRows>(*files.truth);
        auto const out = ctx.make(truth_, rows.size());
        *out.is_known = true;
        std::ranges::copy(rows.hit_id, out.hit_id.begin());
        std::ranges::copy(rows.particle_id, out.particle_id.begin());
        std::vector<LayerHit> hits;
        hits.reserve(rows.size());
        for (Index i = 0; i < rows.size(); ++i) {
          Index const layer = event.layer_of(rows.hit_id[i], *files.truth);
          if (layer >= 0) hits.push_back({rows.particle_id[i], layer});
        }
        return hits;
      }

      void make_particles(EventFiles const& files, std::vector<LayerHit> const& hits, SourceContext& ctx) const {
        if (!files.particles) {
          ctx.make(particles_, 0);
          return;
        }
        auto const rows = read_table<ParticleRows>(*files.particles);
        auto const out = ctx.make(particles_, rows.size());
        IdMap row_of(rows.size());
        for (Index i = 0; i < rows.size(); ++i) {
          if (!row_of.append(rows.particle_id[i])) {
            throw Error("{}: particle_id {} is listed twice", files.particles->string(), rows.particle_id[i]);
          }
          if (!std::isfinite(rows.px[i] + rows.py[i] + rows.pz[i] + rows.vx[i] + rows.vy[i] + rows.vz[i])) {
            throw Error("{}: particle_id {} has a vertex or momentum that is not finite", files.particles->string(),
                        rows.particle_id[i]);
          }
          double const pt = sqrt(rows.px[i] * rows.px[i] + rows.py[i] * rows.py[i]);
          out.particle_id[i] = rows.particle_id[i];
          out.vx[i] = rows.vx[i];
          out.vy[i] = rows.vy[i];
          out.vz[i] = rows.vz[i];
          out.pt[i] = static_cast<float>(pt);
          out.eta[i] = static_cast<float>(sluice::asinh(rows.pz[i] / pt));
        }
        static_assert(PixelGeometry::most_layers <= 64);
        std::vector<std::uint64_t> layer_bits(rows.size());
        for (auto const [particle_id, layer] : hits) {
          if (Index const row = row_of.find(particle_id); row != IdMap::absent)
            layer_bits[row] |= std::uint64_t{1} << layer;
        }
        for (Index i = 0; i < rows.size(); ++i) out.layers[i] = std::popcount(layer_bits[i]);
      }

      Parameter<bool> keeps_detector_{this, "keep_detector", false,
                                      "Store the pixel modules in each output's provenance, as sluice convert does"};
      HostOutput<HitIds> hit_ids_{this, "hit_ids"};
      HostOutput<HitTruth> truth_{this, "truth"};
      HostOutput<Particles> particles_{this, "particles"};
    };

    bool register_folders() noexcept {
      register_file_format(
          {.extension = "",
           .reader = "TrackMLReader",
           .writer = "",
           .writer_key = "inputs",
           .is_folder_of = is_trackml_folder,
           .products = "cells=source.cells,hit_ids=source.hit_ids,truth=source.truth,particles=source.particles",
           .converting_flag = "keep_detector"});
      return true;
    }

    [[maybe_unused]] bool const folders_are_registered = register_folders();
  }  // namespace

  SLUICE_MODULE(TrackMLReader, "Reads the pixel cells of TrackML events, and their truth where there is any");
}  // namespace sluice::trackml
