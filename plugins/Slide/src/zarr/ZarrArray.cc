#include "plugins/Slide/src/zarr/ZarrArray.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  std::filesystem::path ZarrArray::path_of(PieceId const& chunk) const {
    auto key = key_start;
    for (char const axis : axes) {
      if (!key.empty()) key += key_separator;
      key += std::to_string(axis == 't'   ? chunk.time
                            : axis == 'c' ? chunk.group
                            : axis == 'z' ? chunk.plane
                            : axis == 'y' ? chunk.row
                                          : chunk.column);
    }
    return folder / key;
  }

  bool ZarrArray::has(PieceId const& chunk) const { return std::filesystem::exists(path_of(chunk)); }

  void ZarrArray::decode(PieceId const& chunk, std::span<std::byte> to) const {
    auto const path = path_of(chunk);
    auto const cell = size_of(stored.type);
    auto const bytes = read_whole(path, 2 * to.size() + (1U << 16U));
    if (!bytes && errno == ENOENT) {
      for (std::size_t at = 0; at < to.size(); ++at) to[at] = fill[at & (cell - 1)];
      return;
    }
    try {
      if (!bytes) throw Error("cannot read it: {}", system_failure());
      decompress(codec, std::as_bytes(std::span(*bytes)), to);
    } catch (Error const& error) {
      throw Error("{}: the chunk at x = {}, y = {}: {}", path.string(), chunk.column * stored.pieces.tile_width,
                  chunk.row * stored.pieces.tile_height, error.what());
    }
    for (std::size_t at = 0; is_big_endian && at < to.size(); at += cell) std::ranges::reverse(to.subspan(at, cell));
  }

  void ZarrArray::write(PieceId const& chunk, std::span<std::byte const> bytes) const {
    thread_local std::vector<std::byte> room;
    auto const packed = compress(codec, bytes, size_of(stored.type), room);
    write_compressed(chunk, {reinterpret_cast<char const*>(packed.data()), packed.size()});
  }

  void ZarrArray::write_compressed(PieceId const& chunk, std::string_view bytes) const {
    write_file(path_of(chunk), bytes);
  }

  void ZarrArray::remove(PieceId const& chunk) const {
    auto path = path_of(chunk);
    std::filesystem::remove(path);
    std::error_code not_empty;
    do {
      path = path.parent_path();
    } while (path != folder && std::filesystem::remove(path, not_empty));
  }
}  // namespace sluice::slide
