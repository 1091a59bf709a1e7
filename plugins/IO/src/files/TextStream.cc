#include "plugins/IO/src/files/TextStream.h"

#include <array>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/files/GzipStream.h"
#include "plugins/IO/src/files/Utf16Stream.h"

namespace sluice::io {
  namespace {
    using namespace std::string_view_literals;

    /// Formats that get mistaken for CSV, by their first bytes.
    constexpr auto other_formats = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"PAR1", "a Parquet file, but not named .parquet"},
        {"PK\x03\x04", "a zip archive or a spreadsheet"},
        {"\xD0\xCF\x11\xE0", "a spreadsheet"},
        {"\x89HDF", "an HDF5 file"},
        {"\x93NUM", "a NumPy file"},
        {"\x28\xB5\x2F\xFD", "compressed with zstd"},
        {"\xFD\x37zX", "compressed with xz"},
        {"BZh9", "compressed with bzip2"},
        {"\xFF\xFE\0\0"sv, "UTF-32 text"},
        {"\0\0\xFE\xFF"sv, "UTF-32 text"},
    });

    /// Without a byte-order mark, two ASCII characters show UTF-16 by where their zero bytes are.
    std::optional<std::endian> utf16_order(std::string_view head) {
      auto const has_zeros_at = [&](std::size_t first) {
        return head.size() == 4 && head[first] == 0 && head[first + 2] == 0 && head[1 - first] != 0 &&
               head[3 - first] != 0;
      };
      if (head.starts_with("\xFF\xFE") || has_zeros_at(1)) return std::endian::little;
      if (head.starts_with("\xFE\xFF") || has_zeros_at(0)) return std::endian::big;
      return std::nullopt;
    }
  }  // namespace

  TextStream::TextStream(ByteStream& source, std::string name) : name_(std::move(name)), stored_(source) {}

  std::optional<std::size_t> TextStream::read(std::span<char> into) {
    if ((!inflated_ && !find_compression()) || (text_ == nullptr && !find_encoding())) return std::nullopt;
    return text_->read(into);
  }

  bool TextStream::find_compression() {
    auto const head = stored_.peek();
    if (!head) return false;
    if (head->starts_with("\x1F\x8B")) inflater_ = std::make_unique<GzipStream>(stored_, name_);
    inflated_ = std::make_unique<PeekStream>(inflater_ ? *inflater_ : static_cast<ByteStream&>(stored_));
    return true;
  }

  bool TextStream::find_encoding() {
    auto const head = inflated_->peek();
    if (!head) return false;
    for (auto const& [magic, format] : other_formats) {
      if (*head == magic) throw Error("{}: is {}; save it as CSV in UTF-8 or UTF-16, plain or gzip", name_, format);
    }
    if (auto const order = utf16_order(*head)) decoder_ = std::make_unique<Utf16Stream>(*inflated_, *order, name_);
    text_ = decoder_ ? decoder_.get() : inflated_.get();
    return true;
  }
}  // namespace sluice::io
