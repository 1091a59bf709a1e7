#include "plugins/IO/src/root/Compression.h"

#include <arrow/util/compression.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>

#include <algorithm>
#include <string_view>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

namespace sluice::io::root {
  namespace {
    constexpr std::size_t block_header_bytes = 9;
    constexpr std::size_t largest_block = 0xffffff;
    constexpr std::uint64_t xz_memory_limit = 256 << 20;  // four times what the highest level needs

    struct Block {
      std::string_view method;
      Bytes stored;
      std::size_t size;
    };

    std::size_t load_block_size(Bytes from) { return from[0] | from[1] << 8 | from[2] << 16; }

    std::vector<Block> blocks_of(Bytes rest, std::int64_t size) {
      std::vector<Block> blocks;
      while (size > 0 && rest.size() >= block_header_bytes) {
        auto const stored = load_block_size(rest.subspan(3));
        if (stored > rest.size() - block_header_bytes) break;
        blocks.push_back({{reinterpret_cast<char const*>(rest.data()), 2},
                          rest.subspan(block_header_bytes, stored),
                          load_block_size(rest.subspan(6))});
        size -= static_cast<std::int64_t>(blocks.back().size);
        rest = rest.subspan(block_header_bytes + stored);
      }
      if (size != 0) throw Error("it is damaged: its compressed blocks do not add up to its size");
      return blocks;
    }

    bool inflate_block(Block const& block, std::uint32_t wrapper, std::uint8_t* to) {
      inflate_state state;
      isal_inflate_init(&state);
      state.crc_flag = wrapper;
      state.next_in = const_cast<std::uint8_t*>(block.stored.data());
      state.avail_in = block.stored.size();
      state.next_out = to;
      state.avail_out = block.size;
      return isal_inflate(&state) == ISAL_DECOMP_OK && state.block_state == ISAL_BLOCK_FINISH && state.avail_out == 0;
    }

    bool decode_xz_block(Block const& block, std::uint8_t* to) {
      auto limit = xz_memory_limit;
      std::size_t taken = 0;
      std::size_t made = 0;
      return lzma_stream_buffer_decode(&limit, 0, nullptr, block.stored.data(), &taken, block.stored.size(), to, &made,
                                       block.size) == LZMA_OK &&
             made == block.size;
    }

    template <arrow::Compression::type method>
    bool decode_block_by_arrow(Bytes stored, std::size_t size, std::uint8_t* to) {
      // A codec may keep a context between calls, so threads do not share one.
      thread_local auto const codec = checked(arrow::util::Codec::Create(method));
      auto const wanted = static_cast<std::int64_t>(size);
      return codec->Decompress(std::ssize(stored), stored.data(), wanted, to).ValueOr(-1) == wanted;
    }

    bool decode_block(Block const& block, std::uint8_t* to) {
      if (block.method == "ZL") return inflate_block(block, ISAL_ZLIB, to);
      if (block.method == "CS") return inflate_block(block, ISAL_DEFLATE, to);
      if (block.method == "XZ") return decode_xz_block(block, to);
      if (block.method == "ZS") return decode_block_by_arrow<arrow::Compression::ZSTD>(block.stored, block.size, to);
      if (block.method != "L4" || block.stored.size() < sizeof(std::uint64_t)) return false;
      auto const data = block.stored.subspan(sizeof(std::uint64_t));
      return XXH64(data.data(), data.size(), 0) == load_big<std::uint64_t>(block.stored.data()) &&
             decode_block_by_arrow<arrow::Compression::LZ4>(data, block.size, to);
    }

    /// Returns the size of the block with its header, or 0 if it needs more room than there is.
    std::size_t deflate_block(Bytes data, std::span<std::uint8_t> room) {
      if (room.size() <= block_header_bytes) return 0;
      thread_local std::vector<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
      isal_zstream stream;
      isal_deflate_stateless_init(&stream);
      stream.level = 1;
      stream.level_buf = scratch.data();
      stream.level_buf_size = scratch.size();
      stream.gzip_flag = IGZIP_ZLIB;
      stream.end_of_stream = 1;
      stream.next_in = const_cast<std::uint8_t*>(data.data());
      stream.avail_in = data.size();
      stream.next_out = room.data() + block_header_bytes;
      stream.avail_out = std::min(room.size() - block_header_bytes, largest_block);
      if (isal_deflate_stateless(&stream) != COMP_OK) return 0;
      std::ranges::copy(std::string_view("ZL\x08"), room.begin());
      auto const size = data.size();
      std::memcpy(&room[3], &stream.total_out, 3);
      std::memcpy(&room[6], &size, 3);
      return block_header_bytes + stream.total_out;
    }
  }  // namespace

  Buffer decompress(Buffer const& stored, std::int64_t size) {
    if (stored->size() == size) return stored;
    // Before the allocation, since a damaged size may be huge.
    auto const blocks = blocks_of(Bytes(stored->data(), stored->size()), size);
    auto data = allocate(size);
    auto* to = data->mutable_data();
    for (auto const& block : blocks) {
      if (!decode_block(block, to)) throw Error("it is damaged: a block does not decompress, or fails its checksum");
      to += block.size;
    }
    return data;
  }

  void append_compressed(Bytes data, std::vector<std::uint8_t>& out) {
    if (data.empty()) return;
    // Readers know data that is not compressed by its size, so blocks must take less.
    auto const blocks = allocate(std::ssize(data) - 1);
    std::span room(blocks->mutable_data(), data.size() - 1);
    for (auto rest = data; !rest.empty();) {
      auto const part = rest.first(std::min(rest.size(), largest_block));
      auto const used = deflate_block(part, room);
      if (used == 0) {
        out.insert(out.end(), data.begin(), data.end());
        return;
      }
      room = room.subspan(used);
      rest = rest.subspan(part.size());
    }
    out.insert(out.end(), blocks->mutable_data(), room.data());
  }

  void verify_page(Bytes page, std::uint64_t checksum) {
    if (XXH3_64bits(page.data(), page.size()) != checksum) throw Error("it is damaged: a page fails its checksum");
  }
}  // namespace sluice::io::root
