#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "DataFormats/Pixel/interface/PixelTruth.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Table/interface/GatherRows.h"

namespace sluice::pixel {
  namespace {
    SLUICE_TABLE(ListedHits, (std::int32_t, track), (std::int64_t, hit_id), (std::int32_t, vertex));

    SLUICE_KERNEL void count_rows(Index, PixelTrackHits::ConstView tracks, Index* rows) {
      *rows = tracks.hits.offsets[tracks.size()];
    }

    SLUICE_KERNEL void list_hits(Index track, Links::ConstView hits, HitIds::ConstView ids,
                                 PixelTrackVertices::ConstView vertices, ListedHits::View out) {
      for (Index row = hits.offsets[track]; row < hits.offsets[track + 1]; ++row) {
        out.track[row] = track;
        out.hit_id[row] = ids.hit_id[hits.targets[row]];
        out.vertex[row] = vertices.vertex[track];
      }
    }

    struct PixelTrackListing : Producer {
      Input<PixelTracks> tracks{this, "tracks", "The tracks to list"};
      Input<PixelTrackHits> track_hits{this, "track_hits", "Their hits"};
      Input<PixelTrackVertices> vertices{this, "vertices", "Their vertices"};
      Input<HitIds> hit_ids{this, "hit_ids", "What each hit of the event is called"};
      Output<ListedHits> listed_hits{this, "hits"};
      Output<PixelTracks> listed_tracks{this, "tracks"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(track_hits);
        auto const count = ctx.scalar<Index>();
        ctx.launch<count_rows>(1, in, count);
        auto const rows = size_on_device(count, in.hits.targets.capacity());
        auto const out = ctx.make(listed_hits, rows);
        ctx.launch<list_hits>(in.size(), in.hits, ctx.get(hit_ids), ctx.get(vertices), out);
        gather_rows(ctx, out.track, ctx.get(tracks), ctx.make(listed_tracks, rows));
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelTrackListing, "Gives a row for each hit on a track, for a writer");
}  // namespace sluice::pixel
