#include "plugins/Slide/src/device/BloscBatch.h"

#include <blosc.h>

#include "plugins/Slide/src/TileCutter.h"
#include "plugins/Slide/src/device/NvComp.h"
#include "plugins/Slide/src/zarr/Codec.h"

namespace sluice::slide {
  namespace {
    using Word = std::uint64_t;

    constexpr Index word_bytes = sizeof(Word);
    // The size that nvCOMP works best on.
    constexpr Index usual_block_bytes = 1 << 16;

    struct ChunkShape {
      Index2 side;
      Index2 inside;
      Index cell_bytes;
      Index bytes;
      Index block_bytes;
    };

    /// Within each block, the cells' first bytes come first, then their second bytes, and so on.
    SLUICE_KERNEL void shuffle(Index word, Word* blocks, std::uint8_t const* pixels, Strides from, ChunkShape chunk) {
      Index const block_start = word * word_bytes / chunk.block_bytes * chunk.block_bytes;
      Index const cells = min(chunk.block_bytes, chunk.bytes - block_start) / chunk.cell_bytes;
      Word value = 0;
      for (Index byte = 0; byte < min(word_bytes, chunk.bytes - word * word_bytes); ++byte) {
        Index const at = word * word_bytes + byte - block_start;
        Index const cell = block_start / chunk.cell_bytes + at % cells;
        Index const row = cell / chunk.side.x;
        Index2 const pixel{cell % chunk.side.x, row % chunk.side.y};
        if (pixel.x >= chunk.inside.x || pixel.y >= chunk.inside.y) continue;
        value |= Word{pixels[from.place(row / chunk.side.y, pixel.y, pixel.x) * chunk.cell_bytes + at / cells]}
                 << 8 * byte;
      }
      blocks[word] = value;
    }

    /// Blosc knows a block that has not shrunk by its size, and takes it as it is.
    SLUICE_KERNEL void send(Index2 at, Word* to, Index* to_bytes, Word const* plain, std::byte const* const* packed,
                            std::size_t const* packed_bytes, int const* statuses, Index block_words,
                            Index blocks_per_chunk, Index last_bytes) {
      Index const whole = at.y % blocks_per_chunk == blocks_per_chunk - 1 ? last_bytes : block_words * word_bytes;
      Index const bytes = statuses[at.y] != 0 ? -1 : static_cast<Index>(min<std::size_t>(packed_bytes[at.y], whole));
      if (at.x == 0) to_bytes[at.y] = bytes;
      Index const left = bytes - at.x * word_bytes;
      if (left <= 0) return;
      auto const place = std::int64_t{at.y} * block_words + at.x;
      auto const* const word = bytes == whole ? plain + place : reinterpret_cast<Word const*>(packed[at.y]) + at.x;
      if (left >= word_bytes) return void(to[place] = *word);
      for (Index byte = 0; byte < left; ++byte)
        reinterpret_cast<std::byte*>(to + place)[byte] = reinterpret_cast<std::byte const*>(word)[byte];
    }

    template <class T>
    DeviceSpan<T> for_kernels(PinnedSpan<T> const& pinned) {
      return DeviceSpan<T>(pinned.data(), pinned.size());
    }

    void append(std::string& frame, std::int32_t number) {
      frame.append(reinterpret_cast<char const*>(&number), sizeof number);
    }
  }  // namespace

  BloscBatch::BloscBatch(BatchContext& batch, StoredForm const& form, Index chunks)
      : form_(form),
        chunk_bytes_(static_cast<Index>(form.piece_bytes())),
        block_bytes_(min(usual_block_bytes, chunk_bytes_)),
        block_words_(divide_up(block_bytes_, word_bytes)),
        blocks_per_chunk_(divide_up(chunk_bytes_, block_bytes_)),
        blocks_(checked_size(std::int64_t{chunks} * blocks_per_chunk_)),
        shuffled_(batch.scratch<Word>(checked_size(std::int64_t{blocks_} * block_words_))),
        packed_(batch.pinned<Word>(shuffled_.capacity())),
        packed_bytes_(batch.pinned<Index>(blocks_)) {}

  void BloscBatch::put(ScopedContext& ctx, Index chunk, DeviceTile const& tile, Index first_channel) const {
    auto const [first, end] = tile.place.in_image(0);
    auto const from = strides_of(tile);
    auto const cell = static_cast<Index>(size_of(tile.type));
    auto const words = divide_up(chunk_bytes_, word_bytes);
    auto const* const pixels =
        reinterpret_cast<std::uint8_t const*>(tile.words) + cell * from.place(first_channel, first.y, first.x);
    ctx.launch<shuffle>(words, shuffled_.subspan(chunk * blocks_per_chunk_ * block_words_, words), DeviceScalar(pixels),
                        from,
                        ChunkShape{{form_.pieces.tile_width, form_.pieces.tile_height},
                                   {end.x - first.x, end.y - first.y},
                                   cell,
                                   chunk_bytes_,
                                   block_bytes_});
  }

  void BloscBatch::compress(BatchContext& batch) {
    std::vector<std::byte const*> starts(blocks_);
    std::vector<std::size_t> sizes(blocks_);
    for (Index block = 0; block < blocks_; ++block) {
      starts[block] =
          reinterpret_cast<std::byte const*>(shuffled_.device_pointer() + std::int64_t{block} * block_words_);
      sizes[block] = bytes_of(block);
    }
    auto const lz4 = compress_with_nvcomp(batch, starts, sizes);
    batch.launch<send>(Index2{block_words_, blocks_}, for_kernels(packed_), for_kernels(packed_bytes_), shuffled_,
                       lz4.starts, lz4.sizes, lz4.statuses, block_words_, blocks_per_chunk_,
                       bytes_of(blocks_per_chunk_ - 1));
  }

  std::string BloscBatch::framed(Index chunk) const {
    constexpr int blocks_are_not_split = 0x10;
    constexpr Index number_bytes = sizeof(std::int32_t);
    auto const first = chunk * blocks_per_chunk_;
    auto const sizes = packed_bytes_.subspan(first, blocks_per_chunk_);
    std::vector<Index> starts{BLOSC_MIN_HEADER_LENGTH + number_bytes * blocks_per_chunk_};
    for (auto const bytes : sizes) {
      if (bytes <= 0) throw Error("nvCOMP has failed on this tile");
      starts.push_back(starts.back() + number_bytes + bytes);
    }
    auto frame = blosc_header(blocks_are_not_split | BLOSC_DOSHUFFLE, size_of(form_.type), chunk_bytes_, block_bytes_,
                              starts.back());
    frame.reserve(starts.back());
    for (Index block = 0; block < blocks_per_chunk_; ++block) append(frame, starts[block]);
    for (Index block = 0; block < blocks_per_chunk_; ++block) {
      append(frame, sizes[block]);
      frame.append(reinterpret_cast<char const*>(packed_.data() + std::int64_t{first + block} * block_words_),
                   sizes[block]);
    }
    return frame;
  }
}  // namespace sluice::slide
