#include "DataFormats/Pixel/interface/PixelTracks.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace sluice::pixel {
  namespace {
    SLUICE_TABLE(Positions, (float, x), (float, y), (float, z));

    struct PixelCheck : Consumer {
      HostInput<Positions> hits{this, "hits", "The event's hits"};
      HostInput<PixelTracks> tracks{this, "tracks", "Its tracks"};
      HostInput<PixelTrackHits> track_hits{this, "track_hits", "Their hits"};
      HostInput<PixelVertices> vertices{this, "vertices", "Its vertices"};
      Parameter<std::vector<Index>> counts{this, "counts", "How many hits, hits on tracks and vertices there must be"};

      void prepare() override { counts.require(counts->size() == 3, "there must be three"); }

      void consume(ScopedContext& ctx) const override {
        std::vector const found{ctx.get(hits).size(), ctx.get(track_hits).hits.offsets[ctx.get(tracks).size()],
                                ctx.get(vertices).size()};
        if (found == *counts) return;
        throw Error("it has {} hits, {} on tracks, and {} vertices", found[0], found[1], found[2]);
      }
    };
  }  // namespace

  SLUICE_MODULE(PixelCheck, "Brings the results to the host, and fails the job unless they have given sizes");
}  // namespace sluice::pixel
