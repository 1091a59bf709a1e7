#include "plugins/Slide/src/zarr/ChunkWriter.h"

#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  void ChunkWriter::encode(std::span<std::byte const> cells, std::string& to) const {
    auto const start = to.size();
    append_compressed(layout_.codec, cells, size_of(layout_.stored.type), to);
    if (layout_.has_checksum) append_checksum(to, start);
  }

  void ChunkWriter::encode_compressed(std::string_view bytes, std::string& to) const {
    to += bytes;
    if (layout_.has_checksum) append_checksum(to, to.size() - bytes.size());
  }

  ChunkWriter::Spot ChunkWriter::reserve(PieceId const& chunk, std::size_t bytes) {
    auto [file, slot] = layout_.place_of(chunk);
    if (!layout_.sharding) return {std::move(file), std::nullopt};
    auto& shard = shards_[file];
    shard.index.resize(layout_.sharding->slots(), Sharding::missing);
    shard.index[slot] = {shard.end, bytes};
    return {std::move(file), std::exchange(shard.end, shard.end + bytes)};
  }

  void ChunkWriter::write(Spot const& spot, std::string_view bytes) { write_file(spot.file, bytes, spot.offset); }

  void ChunkWriter::finish() {
    for (auto const& [file, shard] : std::exchange(shards_, {})) {
      std::string index(reinterpret_cast<char const*>(shard.index.data()), std::span(shard.index).size_bytes());
      append_checksum(index, 0);
      write_file(file, index, shard.end);
    }
  }
}  // namespace sluice::slide
