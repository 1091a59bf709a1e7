#include "plugins/IO/src/files/TextStream.h"

#include <algorithm>
#include <array>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/files/GzipStream.h"
#include "plugins/IO/src/files/IconvStream.h"
#include "plugins/IO/src/files/Text.h"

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
    });

    constexpr auto byte_order_marks = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"\xEF\xBB\xBF", "UTF-8"},
        {"\xFF\xFE\0\0"sv, "UTF-32"},
        {"\0\0\xFE\xFF"sv, "UTF-32"},
        {"\xFF\xFE", "UTF-16"},
        {"\xFE\xFF", "UTF-16"},
    });
  }  // namespace

  TextStream::TextStream(ByteStream& source, std::string name, std::string encoding)
      : name_(std::move(name)), encoding_(std::move(encoding)), stored_(source) {}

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
      if (*head == magic) throw Error("{}: is {}; save it as CSV, plain or gzip", name_, format);
    }
    auto const marked =
        std::ranges::find_if(byte_order_marks, [&](auto const& mark) { return head->starts_with(mark.first); });
    if (marked != byte_order_marks.end()) encoding_ = marked->second;
    if (!encoding_.empty() && !equal_ignoring_case(encoding_, "UTF-8")) {
      decoder_ = std::make_unique<IconvStream>(*inflated_, name_, encoding_);
    }
    text_ = decoder_ ? decoder_.get() : inflated_.get();
    return true;
  }
}  // namespace sluice::io
