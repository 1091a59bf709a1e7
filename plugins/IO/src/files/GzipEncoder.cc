#include "plugins/IO/src/files/GzipEncoder.h"

#include <zlib.h>

#include <new>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::io {
  namespace {
    using namespace std::string_view_literals;

    constexpr std::size_t piece_bytes = std::size_t{256} << 10;
    /// On columns of numbers, the higher levels take several times as long for a few percent.
    constexpr int level = 2;
    constexpr int memory_level = 8;
    constexpr std::size_t flush_marker_bytes = 16;
    /// Deflate, with no name, time or system.
    constexpr auto gzip_header = "\x1F\x8B\x08\0\0\0\0\0\0\xFF"sv;

    struct Piece {
      std::vector<char> deflated;
      uLong checksum = 0;
      std::size_t size = 0;
    };

    /// A flush ends the piece on a byte boundary, where the next can follow.
    Piece deflate_piece(std::string_view text, bool final) {
      auto const* const bytes = reinterpret_cast<Bytef const*>(text.data());
      Piece piece{.deflated = std::vector<char>(deflateBound(nullptr, text.size()) + flush_marker_bytes),
                  .checksum = crc32_z(0, bytes, text.size()),
                  .size = text.size()};
      z_stream zlib{};
      if (deflateInit2(&zlib, level, Z_DEFLATED, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc();
      }
      zlib.next_in = const_cast<Bytef*>(bytes);
      zlib.avail_in = static_cast<uInt>(text.size());
      zlib.next_out = reinterpret_cast<Bytef*>(piece.deflated.data());
      zlib.avail_out = static_cast<uInt>(piece.deflated.size());
      auto const status = deflate(&zlib, final ? Z_FINISH : Z_SYNC_FLUSH);
      deflateEnd(&zlib);
      if (status != (final ? Z_STREAM_END : Z_OK) || zlib.avail_out == 0) {
        throw Error("gzip compression failed with zlib status {}", status);
      }
      piece.deflated.resize(zlib.total_out);
      return piece;
    }

    void append_little_endian(std::string& bytes, std::uint32_t value) {
      for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
    }
  }  // namespace

  std::string GzipEncoder::add(std::string_view text) {
    pending_ += text;
    auto const pieces = pending_.size() / piece_bytes;
    bool const fills_the_threads = pieces >= static_cast<std::size_t>(thread_count());
    return fills_the_threads ? compress(pieces, false) : std::string();
  }

  std::string GzipEncoder::finish() {
    auto bytes = compress(pending_.size() / piece_bytes + 1, true);
    append_little_endian(bytes, checksum_);
    append_little_endian(bytes, static_cast<std::uint32_t>(size_));
    return bytes;
  }

  std::string GzipEncoder::compress(std::size_t pieces, bool final) {
    std::vector<Piece> done(pieces);
    parallel_for_each(pieces, [&](std::size_t index) {
      auto const text = std::string_view(pending_).substr(index * piece_bytes, piece_bytes);
      done[index] = deflate_piece(text, final && index + 1 == pieces);
    });
    pending_.erase(0, pieces * piece_bytes);
    std::string bytes(size_ == 0 ? gzip_header : "");
    for (auto const& piece : done) {
      bytes.append(piece.deflated.data(), piece.deflated.size());
      checksum_ =
          static_cast<std::uint32_t>(crc32_combine(checksum_, piece.checksum, static_cast<z_off_t>(piece.size)));
      size_ += piece.size;
    }
    return bytes;
  }
}  // namespace sluice::io
