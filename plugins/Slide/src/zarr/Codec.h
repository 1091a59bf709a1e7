#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace sluice::slide {
  /// Only the first three are written.
  enum class Codec { none, blosc, zstd, deflate };

  inline constexpr int blosc_level = 5;
  inline constexpr int zstd_level = 3;

  inline constexpr std::size_t checksum_bytes = 4;
  inline constexpr std::size_t blosc_header_bytes = 16;

  /// Blosc is with LZ4, and shuffles the bytes of cells. It stores as they are those that would shrink by little.
  void append_compressed(Codec codec, std::span<std::byte const> bytes, std::size_t cell_bytes, std::string& to);

  /// Of a frame with LZ4, which holds `bytes` in blocks.
  std::string blosc_header(int flags, std::size_t cell_bytes, std::size_t bytes, std::size_t block_bytes,
                           std::size_t frame_bytes);

  /// Whether the header is that of a frame of Blosc which holds its bytes as they are.
  bool is_plain_blosc(std::span<std::byte const> header);

  /// CRC-32C. `before` is that of the bytes before these.
  std::uint32_t checksum_of(std::span<std::byte const> bytes, std::uint32_t before = 0);
  /// Appends that of the bytes from `start` on.
  void append_checksum(std::string& bytes, std::size_t start);

  /// Throws unless the data is sound, and fills `to` exactly.
  void decompress(Codec codec, std::span<std::byte const> bytes, std::span<std::byte> to);
}  // namespace sluice::slide
