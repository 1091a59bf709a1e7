#include "plugins/Slide/src/zarr/Codec.h"

#include <blosc.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <utility>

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
  }  // namespace

  std::span<std::byte const> compress(Codec codec, std::span<std::byte const> bytes, std::size_t cell_bytes,
                                      std::vector<std::byte>& room) {
    if (codec == Codec::none) return bytes;
    room.resize(std::max(room.size(), ZSTD_compressBound(bytes.size()) + BLOSC_MAX_OVERHEAD));
    if (codec == Codec::zstd) {
      auto const size = ZSTD_compress(room.data(), room.size(), bytes.data(), bytes.size(), zstd_level);
      if (ZSTD_isError(size) != 0) throw Error("Zstandard failed: {}", ZSTD_getErrorName(size));
      return std::span(room).first(size);
    }
    // With more room than this, Blosc might decide otherwise whether to store a chunk as it is.
    auto const size = blosc_compress_ctx(blosc_level, BLOSC_SHUFFLE, cell_bytes, bytes.size(), bytes.data(),
                                         room.data(), bytes.size() + BLOSC_MAX_OVERHEAD, BLOSC_LZ4_COMPNAME, 0, 1);
    if (size <= 0) throw Error("Blosc failed with status {}", size);
    return std::span(room).first(size);
  }

  void decompress(Codec codec, std::span<std::byte const> bytes, std::span<std::byte> to) {
    if (!decompress_exactly(codec, bytes, to))
      throw Error("it is damaged, or has not the {} bytes of a chunk", to.size());
  }
}  // namespace sluice::slide
