#pragma once

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// Turns the tiles of a batch into Blosc's chunks. The device shuffles and compresses their blocks, and sends back
  /// only the bytes that are left.
  class BloscBatch {
   public:
    /// Takes scratch memory for that many chunks.
    BloscBatch(BatchContext& batch, StoredForm const& form, Index chunks);

    /// Makes a chunk of some channels of a tile, without its halo.
    void put(ScopedContext& ctx, Index chunk, DeviceTile const& tile, Index first_channel) const;

    /// When all chunks have been put.
    void compress(BatchContext& batch);

    /// When the commands have run.
    std::string framed(Index chunk) const;

   private:
    Index bytes_of(Index block) const {
      return min(block_bytes_, chunk_bytes_ - block % blocks_per_chunk_ * block_bytes_);
    }

    StoredForm form_;
    Index chunk_bytes_;
    Index block_bytes_;
    Index block_words_;
    Index blocks_per_chunk_;
    Index blocks_;
    DeviceSpan<std::uint64_t> shuffled_;
    PinnedSpan<std::uint64_t> packed_;
    PinnedSpan<Index> packed_bytes_;  ///< By block; negative if nvCOMP has failed on it.
  };
}  // namespace sluice::slide
