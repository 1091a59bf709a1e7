#include "plugins/Slide/src/zarr/Codec.h"

#include <blosc.h>
#include <isa-l/crc.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  namespace {
    /// In the framing of zlib or of gzip.
    bool inflate_exactly(std::span<std::byte const> bytes, std::span<std::byte> to) {
      constexpr int either_framing = MAX_WBITS + 32;
      z_stream stream{};
      if (inflateInit2(&stream, either_framing) != Z_OK) throw std::bad_alloc();
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(bytes.data()));
      stream.avail_in = bytes.size();
      stream.next_out = reinterpret_cast<Bytef*>(to.data());
      stream.avail_out = to.size();
      bool const is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
      inflateEnd(&stream);
      return is_whole;
    }

    bool decompress_exactly(Codec codec, std::span<std::byte const> bytes, std::span<std::byte> to) {
      if (codec == Codec::deflate) return inflate_exactly(bytes, to);
      if (codec == Codec::zstd) return ZSTD_decompress(to.data(), to.size(), bytes.data(), bytes.size()) == to.size();
      if (codec == Codec::blosc) {
        std::size_t size = 0;
        return blosc_cbuffer_validate(bytes.data(), bytes.size(), &size) == 0 && size == to.size() &&
               std::cmp_equal(blosc_decompress_ctx(bytes.data(), to.data(), to.size(), 1), size);
      }
      if (bytes.size() == to.size()) std::ranges::copy(bytes, to.begin());
      return bytes.size() == to.size();
    }

    std::string_view as_text(std::span<std::byte const> bytes) {
      return {reinterpret_cast<char const*>(bytes.data()), bytes.size()};
    }

    std::size_t with_blosc(std::span<std::byte const> bytes, std::size_t cell_bytes, std::vector<std::byte>& room) {
      // With more room than this, Blosc might decide otherwise whether to store a chunk as it is.
      auto const size = blosc_compress_ctx(blosc_level, BLOSC_SHUFFLE, cell_bytes, bytes.size(), bytes.data(),
                                           room.data(), bytes.size() + BLOSC_MAX_OVERHEAD, BLOSC_LZ4_COMPNAME, 0, 1);
      if (size <= 0) throw Error("Blosc failed with status {}", size);
      return size;
    }

    /// LZ4 takes a fifth of the time of a conversion, and saves next to nothing in the noise of tissue.
    bool is_worth_compressing(std::span<std::byte const> bytes, std::size_t cell_bytes, std::vector<std::byte>& room) {
      // An odd number of stretches, so that they lie at other heights in each channel.
      constexpr std::size_t stretches = 13;
      constexpr std::size_t stretch_bytes = 2048;
      constexpr std::size_t sample_bytes = stretches * stretch_bytes;
      if (bytes.size() < 8 * sample_bytes) return true;
      std::array<std::byte, sample_bytes> sample;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
      for (std::size_t i = 0; i < stretches; ++i) {
        auto const start = (bytes.size() - stretch_bytes) * i / (stretches - 1) / cell_bytes * cell_bytes;
        std::ranges::copy(bytes.subspan(start, stretch_bytes), &sample.at(i * stretch_bytes));
      }
      return with_blosc(sample, cell_bytes, room) < sample_bytes * 3 / 4;
    }
  }  // namespace

  void append_compressed(Codec codec, std::span<std::byte const> bytes, std::size_t cell_bytes, std::string& to) {
    thread_local std::vector<std::byte> room;
    if (codec != Codec::none) room.resize(std::max(room.size(), ZSTD_compressBound(bytes.size()) + BLOSC_MAX_OVERHEAD));
    if (codec == Codec::zstd) {
      auto const size = ZSTD_compress(room.data(), room.size(), bytes.data(), bytes.size(), zstd_level);
      if (ZSTD_isError(size) != 0) throw Error("Zstandard failed: {}", ZSTD_getErrorName(size));
      bytes = std::span(room).first(size);
    } else if (codec == Codec::blosc && is_worth_compressing(bytes, cell_bytes, room)) {
      bytes = std::span(room).first(with_blosc(bytes, cell_bytes, room));
    } else if (codec == Codec::blosc) {
      constexpr std::size_t block_bytes = 1 << 16;
      to += blosc_header(BLOSC_MEMCPYED, cell_bytes, bytes.size(), block_bytes, bytes.size() + BLOSC_MAX_OVERHEAD);
    }
    // Appending the checksum must not copy it all again.
    if (auto const needed = to.size() + bytes.size() + checksum_bytes; needed > to.capacity()) to.reserve(needed);
    to += as_text(bytes);
  }

  void append_checksum(std::string& bytes, std::size_t start) {
    auto const checksum = checksum_of(std::as_bytes(std::span(bytes)).subspan(start));
    bytes += as_text(std::as_bytes(std::span(&checksum, 1)));
  }

  std::uint32_t checksum_of(std::span<std::byte const> bytes, std::uint32_t before) {
    if (bytes.empty()) return before;
    auto* const start = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    return ~crc32_iscsi(start, static_cast<int>(bytes.size()), ~before);
  }

  std::string blosc_header(int flags, std::size_t cell_bytes, std::size_t bytes, std::size_t block_bytes,
                           std::size_t frame_bytes) {
    std::string header{BLOSC_VERSION_FORMAT, BLOSC_LZ4_VERSION_FORMAT, static_cast<char>(BLOSC_LZ4_FORMAT << 5 | flags),
                       static_cast<char>(cell_bytes)};
    for (auto const number : {bytes, block_bytes, frame_bytes}) {
      header += as_text(std::as_bytes(std::span(&number, 1)).first(sizeof(std::int32_t)));
    }
    return header;
  }

  bool is_plain_blosc(std::span<std::byte const> header) {
    static_assert(blosc_header_bytes == BLOSC_MIN_HEADER_LENGTH);
    if (header.size() != blosc_header_bytes) return false;
    std::size_t cell_bytes = 0;
    int flags = 0;
    blosc_cbuffer_metainfo(header.data(), &cell_bytes, &flags);
    return (flags & BLOSC_MEMCPYED) != 0;
  }

  void decompress(Codec codec, std::span<std::byte const> bytes, std::span<std::byte> to) {
    if (!decompress_exactly(codec, bytes, to))
      throw Error("it is damaged, or has not the {} bytes of a chunk", to.size());
  }
}  // namespace sluice::slide
