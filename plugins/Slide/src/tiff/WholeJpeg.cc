#include "plugins/Slide/src/tiff/WholeJpeg.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "HeterogeneousCore/Kernel/interface/Math.h"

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

    enum Code : unsigned {
      stuffed = 0,
      baseline_frame = 0xc0,
      extended_frame = 0xc1,
      first_restart = 0xd0,
      start_of_scan = 0xda,
      restart_interval = 0xdd,
      fill = 0xff
    };

    /// 0 past the end.
    unsigned byte_at(Bytes bytes, std::size_t place) {
      return place < bytes.size() ? std::to_integer<unsigned>(bytes[place]) : 0;
    }

    unsigned word_at(Bytes bytes, std::size_t place) { return 256 * byte_at(bytes, place) + byte_at(bytes, place + 1); }

    /// How many minimum coded units a scan of all of the frame's components has.
    unsigned units_of(Bytes frame) {
      unsigned const components = byte_at(frame, 9);
      unsigned across = 1;
      unsigned down = 1;
      for (unsigned i = 0; components > 1 && i < components; ++i) {
        unsigned const sampling = byte_at(frame, 11 + 3 * i);
        across = std::max(across, sampling / 16);
        down = std::max(down, sampling % 16);
      }
      return divide_up(word_at(frame, 7), 8 * across) * divide_up(word_at(frame, 5), 8 * down);
    }

    /// Whether its only markers are so many restarts, in their order.
    bool has_only_restarts(Bytes scan, unsigned count) {
      unsigned restarts = 0;
      while (scan.size() > 1) {
        auto const* const found = static_cast<std::byte const*>(std::memchr(scan.data(), fill, scan.size() - 1));
        if (!found) break;
        scan = scan.subspan(found + 1 - scan.data());
        unsigned const code = byte_at(scan, 0);
        if (code != stuffed && code != fill && code != first_restart + restarts++ % 8) return false;
      }
      return restarts == count;
    }

    bool is_one_clean_scan(Bytes body) {
      unsigned units = 0;
      unsigned interval = 0;
      for (unsigned code = 0; code != start_of_scan;) {
        code = byte_at(body, 1);
        auto const length = code == fill ? 1 : 2 + word_at(body, 2);
        if (byte_at(body, 0) != fill || length > body.size()) return false;
        if (code == baseline_frame || code == extended_frame) units = units_of(body.first(length));
        if (code == restart_interval) interval = word_at(body, 4);
        body = body.subspan(length);
      }
      return units > 0 && has_only_restarts(body, interval > 0 ? (units - 1) / interval : 0);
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
    if (!is_one_clean_scan(Bytes(whole).subspan(2, whole.size() - 4))) return {};
    return whole;
  }
}  // namespace sluice::slide
