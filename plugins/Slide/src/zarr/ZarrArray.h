#pragma once

#include <mutex>
#include <set>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "plugins/Slide/src/zarr/ZarrLayout.h"

namespace sluice::slide {
  /// Reads one level of an image from a Zarr array.
  class ZarrArray final : public StoredImage {
   public:
    explicit ZarrArray(ZarrLayout layout, ImageTraits traits = {});

    /// A chunk that is missing has the fill value.
    void decode(PieceId const& piece, std::span<std::byte> to) const override;
    bool has(PieceId const& piece) const override;

    /// A chunk that has gone reads as empty, so only the metadata show that the array was removed or made anew.
    std::filesystem::path defining_file() const override { return layout_.metadata; }

   private:
    struct Stored {
      FileDescriptor file;
      std::uint64_t offset;
      std::uint64_t bytes;
    };

    std::optional<Stored> find(ZarrLayout::Place const& place) const;
    void check_index_once(std::filesystem::path const& shard, int file, std::uint64_t offset,
                          std::uint64_t bytes) const;
    void decode_chunk(Stored const& stored, std::span<std::byte> to) const;

    template <class Work>
    auto at_chunk(PieceId const& piece, Work work) const;

    ZarrLayout layout_;
    AlongAxes strides_{};  ///< In a chunk, in cells.
    std::size_t chunk_bytes_ = 0;
    bool is_chunk_a_piece_ = false;
    mutable std::mutex mutex_;
    mutable std::set<std::string> sound_shards_;
  };
}  // namespace sluice::slide
