#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace {
  /// Has a reader bring its tiles to the device, and does nothing itself.
  struct TakeTiles : sluice::Consumer {
    Input<sluice::Tile> input{this, "input", "The tiles"};

    void consume(sluice::ScopedContext& ctx) const override { ctx.get(input); }
  };
}  // namespace

SLUICE_MODULE(TakeTiles, "Asks for tiles on the device");
