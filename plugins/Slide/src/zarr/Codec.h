#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace sluice::slide {
  /// Only the first three are written.
  enum class Codec { none, blosc, zstd, deflate };

  inline constexpr int blosc_level = 5;
  inline constexpr int zstd_level = 3;

  inline constexpr std::size_t checksum_bytes = 4;

  /// Blosc is with LZ4, and shuffles the bytes of cells. It stores as they are those that would shrink by little.
  void append_compressed(Codec codec, std::span<std::byte const> bytes, std::size_t cell_bytes, std::string& to);

  /// Appends the CRC-32C of the bytes from `start` on.
  void append_checksum(std::string& bytes, std::size_t start);
  /// Of bytes that end in theirs.
  bool has_right_checksum(std::span<std::byte const> bytes);

  /// Throws unless the data is sound, and fills `to` exactly.
  void decompress(Codec codec, std::span<std::byte const> bytes, std::span<std::byte> to);
}  // namespace sluice::slide
