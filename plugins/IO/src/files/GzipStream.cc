#include "plugins/IO/src/files/GzipStream.h"

#include <new>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t input_bytes = std::size_t{64} << 10;
    constexpr int gzip_window_bits = 16 + MAX_WBITS;
  }  // namespace

  GzipStream::GzipStream(ByteStream& source, std::string name)
      : source_(&source), name_(std::move(name)), input_(input_bytes) {
    if (inflateInit2(&zlib_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }

  GzipStream::~GzipStream() { inflateEnd(&zlib_); }

  std::optional<std::size_t> GzipStream::read(std::span<char> into) {
    zlib_.next_out = reinterpret_cast<Bytef*>(into.data());
    zlib_.avail_out = static_cast<uInt>(into.size());
    while (damage_.empty()) {
      inflate_input();
      if (zlib_.avail_out < into.size()) return into.size() - zlib_.avail_out;
      if (zlib_.avail_in > 0 || !damage_.empty()) continue;
      auto const count = source_->read(input_);
      if (!count || (*count == 0 && between_members_)) return count;
      if (*count == 0) throw Error("{}: the gzip data is truncated", name_);
      zlib_.next_in = reinterpret_cast<Bytef*>(input_.data());
      zlib_.avail_in = static_cast<uInt>(*count);
    }
    throw Error("{}: the gzip data is damaged: {}", name_, damage_);
  }

  void GzipStream::inflate_input() {
    if (between_members_) {
      // gzip itself allows zeros after a member, as tape blocking leaves them.
      while (zlib_.avail_in > 0 && *zlib_.next_in == 0) {
        ++zlib_.next_in;
        --zlib_.avail_in;
      }
      if (zlib_.avail_in == 0) return;
      inflateReset(&zlib_);
    }
    auto const status = inflate(&zlib_, Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      damage_ = zlib_.msg != nullptr ? zlib_.msg : zError(status);
    }
  }
}  // namespace sluice::io
