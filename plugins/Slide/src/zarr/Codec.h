#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace sluice::slide {
  /// Only the first three are written.
  enum class Codec { none, blosc, zstd, deflate };

  inline constexpr int blosc_level = 5;
  inline constexpr int zstd_level = 3;

  /// Gives `bytes` itself, or a part of `room`. Blosc is with LZ4, and shuffles the bytes of cells.
  std::span<std::byte const> compress(Codec codec, std::span<std::byte const> bytes, std::size_t cell_bytes,
                                      std::vector<std::byte>& room);

  /// Throws unless the data is sound, and fills `to` exactly.
  void decompress(Codec codec, std::span<std::byte const> bytes, std::span<std::byte> to);
}  // namespace sluice::slide
