#include "plugins/IO/src/files/GzipEncoder.h"

#include <zlib.h>

#include <new>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"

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

  void GzipEncoder::add(std::string_view text) {
    while (!text.empty()) {
      auto const fitting = text.substr(0, piece_bytes - piece_.size());
      piece_ += fitting;
      text.remove_prefix(fitting.size());
      if (piece_.size() == piece_bytes) end_piece(false);
    }
  }

  void GzipEncoder::finish() {
    end_piece(true);
    tasks_.finish();
    std::string trailer;
    append_little_endian(trailer, checksum_);
    append_little_endian(trailer, static_cast<std::uint32_t>(size_));
    sink_(trailer);
  }

  void GzipEncoder::end_piece(bool final) {
    tasks_.add([this, text = std::exchange(piece_, {}), final]() -> OrderedTasks::Step {
      return [this, piece = deflate_piece(text, final)] {
        if (size_ == 0) sink_(gzip_header);
        sink_({piece.deflated.data(), piece.deflated.size()});
        checksum_ =
            static_cast<std::uint32_t>(crc32_combine(checksum_, piece.checksum, static_cast<z_off_t>(piece.size)));
        size_ += piece.size;
      };
    });
  }
}  // namespace sluice::io
