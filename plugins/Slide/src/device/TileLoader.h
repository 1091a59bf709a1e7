#pragma once

#include <atomic>
#include <map>

#include "HeterogeneousCore/Framework/interface/Routes.h"
#include "HeterogeneousCore/Launch/interface/DeviceFile.h"
#include "plugins/Slide/src/TileCutter.h"
#include "plugins/Slide/src/device/NvJpeg.h"

namespace sluice::slide {
  /// Puts the tiles of a batch together on the device, from pieces that are raw or JPEG. A piece that is in any way odd
  /// is left to the host's decoder, which also says what is wrong with it.
  class TileLoader {
   public:
    /// Why it would be slower than the host; empty if it would not.
    static std::string obstacle(TileCutter const& cutter);

    TileLoader(TileCutter const& cutter, Backend backend);

    std::size_t wanted_batch_bytes() const;

    /// How many of `count` tiles from `first` on need no more than `bytes` of pieces; at least one.
    Index tiles_within(std::uint64_t first, Index count, std::size_t bytes) const;

    /// An event's number is that of its tile.
    void load(BatchContext& batch, HostOutput<Tile> const& output) const;

    Route route() const;

   private:
    struct Piece {
      std::byte* memory = nullptr;
      bool is_there = false;
      bool is_interleaved = false;
      std::string failure = {};
    };
    using Pieces = std::map<PieceId, Piece>;

    void read_raw(BatchContext& batch, DeviceFile const& file, Pieces& pieces, std::byte* memory) const;
    void decode_jpeg(BatchContext& batch, NvJpeg const& decoder, Pieces& pieces, std::byte* memory) const;
    void decode_rest(BatchContext& batch, Pieces& pieces) const;
    void assemble(ScopedContext& ctx, HostOutput<Tile> const& output, Pieces const& pieces) const;

    TileCutter const& cutter_;
    StoredImage const& image_;
    std::optional<DeviceFile> raw_file_;
    std::optional<NvJpeg> decoder_;
    mutable std::atomic<bool> has_loaded_any_ = false;
    mutable std::atomic<bool> has_left_any_ = false;
  };
}  // namespace sluice::slide
