#include "plugins/Slide/src/tiff/WholeJpeg.h"

#include <algorithm>
#include <array>
#include <span>

namespace sluice::slide {
  namespace {
    using Bytes = std::span<std::byte const>;

    constexpr std::array start_marker{std::byte{0xff}, std::byte{0xd8}};
    constexpr std::array end_marker{std::byte{0xff}, std::byte{0xd9}};

    /// What lies between the two markers. Writers may pad with zeros.
    std::optional<Bytes> body_of(Bytes stream) {
      while (!stream.empty() && stream.back() == std::byte{0}) stream = stream.first(stream.size() - 1);
      if (stream.size() < 4 || !std::ranges::equal(stream.first(2), start_marker) ||
          !std::ranges::equal(stream.last(2), end_marker)) {
        return std::nullopt;
      }
      return stream.subspan(2, stream.size() - 4);
    }
  }  // namespace

  std::vector<std::byte> read_whole_jpeg(TiffHandle& handle, std::uint32_t tile, std::size_t bytes) {
    std::vector<std::byte> stored(bytes);
    handle.check(TIFFReadRawTile(handle.get(), tile, stored.data(), std::ssize(stored)) == std::ssize(stored));
    std::uint32_t table_bytes = 0;
    std::byte const* table_start = nullptr;
    bool const has_tables = TIFFGetField(handle.get(), TIFFTAG_JPEGTABLES, &table_bytes, &table_start) == 1;
    auto const tables = has_tables ? body_of({table_start, table_bytes}) : Bytes();
    auto const image = body_of(stored);
    if (!tables || !image) return {};
    std::vector<std::byte> whole;
    for (auto const part : {Bytes(start_marker), *tables, *image, Bytes(end_marker)})
      whole.insert(whole.end(), part.begin(), part.end());
    return whole;
  }
}  // namespace sluice::slide
