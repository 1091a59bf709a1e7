#pragma once

#include <map>
#include <vector>

#include "plugins/Slide/src/zarr/ZarrLayout.h"

namespace sluice::slide {
  /// Writes the chunks of one array, each as a file or into its shard.
  ///
  /// Threads encode and write in any order. Only `reserve` is ordered, which gives a shard the same bytes every time.
  class ChunkWriter {
   public:
    struct Spot {
      std::filesystem::path file;
      std::optional<std::uint64_t> offset;  ///< None if the chunk is the whole file.
    };

    explicit ChunkWriter(ZarrLayout layout) : layout_(std::move(layout)) {}

    ZarrLayout const& layout() const { return layout_; }

    /// Appends a chunk as it is to be stored.
    void encode(std::span<std::byte const> cells, std::string& to) const;
    /// The same, for one that is compressed already.
    void encode_compressed(std::string_view bytes, std::string& to) const;

    /// Runs on one thread at a time.
    Spot reserve(PieceId const& chunk, std::size_t bytes);

    static void write(Spot const& spot, std::string_view bytes);

    /// Writes the indices of the shards.
    void finish();

   private:
    struct Shard {
      std::vector<Sharding::Entry> index;
      std::uint64_t end = 0;
    };

    ZarrLayout layout_;
    std::map<std::string, Shard> shards_;  ///< By file.
  };
}  // namespace sluice::slide
