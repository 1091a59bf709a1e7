#include "plugins/Slide/src/jpeg/JpegScan.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "plugins/Slide/src/jpeg/HuffmanWalk.h"
#include "plugins/Slide/src/jpeg/Jpeg.h"

namespace sluice::slide {
  namespace {
    using Bytes = std::span<std::byte const>;

    enum Code : unsigned {
      stuffed = 0,
      baseline_frame = 0xc0,
      extended_frame = 0xc1,
      huffman_tables = 0xc4,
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

    class ScanChecker {
     public:
      bool is_whole(Bytes body) {
        for (unsigned code = 0; code != start_of_scan;) {
          code = byte_at(body, 1);
          auto const length = code == fill ? 1 : 2 + word_at(body, 2);
          if (byte_at(body, 0) != fill || length > body.size()) return false;
          auto const segment = body.first(length);
          if (code == baseline_frame || code == extended_frame) frame_ = segment;
          if (code == restart_interval) interval_ = word_at(segment, 4);
          if (code == huffman_tables && !read_tables(segment)) return false;
          if (code == start_of_scan && !lay_out_unit(segment)) return false;
          body = body.subspan(length);
        }
        return units_ > 0 && has_all_intervals(body);
      }

     private:
      bool read_tables(Bytes segment) {
        for (std::size_t at = 4; at < segment.size();) {
          auto const kind = byte_at(segment, at);
          if (kind / 16 > 1 || kind % 16 > 3) return false;
          auto const used = tables_.at(kind / 16 * 4 + kind % 16).read(segment.subspan(at + 1), kind / 16 == 1);
          if (used == 0) return false;
          at += 1 + used;
        }
        return true;
      }

      /// Finds the blocks of a minimum coded unit, and the number of units. The scan must have all components.
      bool lay_out_unit(Bytes scan) {
        unsigned const components = byte_at(frame_, 9);
        if (components == 0 || byte_at(scan, 4) != components) return false;
        unsigned most_across = 1;
        unsigned most_down = 1;
        for (unsigned i = 0; i < components; ++i) {
          unsigned const sampling = components == 1 ? 0x11 : byte_at(frame_, 11 + 3 * i);
          unsigned const chosen = byte_at(scan, 6 + 2 * i);
          if (byte_at(scan, 5 + 2 * i) != byte_at(frame_, 10 + 3 * i) || chosen / 16 > 3 || chosen % 16 > 3)
            return false;
          most_across = std::max(most_across, sampling / 16);
          most_down = std::max(most_down, sampling % 16);
          blocks_.insert(blocks_.end(), std::size_t{sampling / 16} * (sampling % 16),
                         {&tables_.at(chosen / 16), &tables_.at(4 + chosen % 16)});
        }
        units_ = divide_up(word_at(frame_, 7), 8 * most_across) * divide_up(word_at(frame_, 5), 8 * most_down);
        return true;
      }

      /// Takes the bits up to the next marker off the scan, without their stuffing. Returns that marker, or 0 at the
      /// end.
      unsigned take_interval(Bytes& scan) {
        bits_.clear();
        while (!scan.empty()) {
          auto const* const found = static_cast<std::byte const*>(std::memchr(scan.data(), fill, scan.size()));
          auto const plain = found ? scan.first(found - scan.data()) : scan;
          bits_.insert(bits_.end(), plain.begin(), plain.end());
          scan = scan.subspan(plain.size());
          while (byte_at(scan, 1) == fill) scan = scan.subspan(1);
          if (scan.size() < 2) break;
          auto const code = byte_at(scan, 1);
          scan = scan.subspan(2);
          if (code != stuffed) return code;
          bits_.push_back(std::byte{fill});
        }
        return 0;
      }

      bool has_all_intervals(Bytes scan) {
        bits_.reserve(scan.size() + walk_padding_bytes);
        for (unsigned left = units_, restarts = 0; left > 0; ++restarts) {
          auto const units = interval_ > 0 ? std::min(interval_, left) : left;
          left -= units;
          if (take_interval(scan) != (left > 0 ? first_restart + restarts % 8 : 0)) return false;
          if (!codes_fill_units(bits_, blocks_, units)) return false;
        }
        return true;
      }

      Bytes frame_;
      unsigned interval_ = 0;
      unsigned units_ = 0;
      std::array<HuffmanSteps, 8> tables_;  ///< Four for DC, and four for AC.
      std::vector<BlockTables> blocks_;
      std::vector<std::byte> bits_;
    };
  }  // namespace

  std::vector<std::byte> as_one_whole_scan(Bytes tables, Bytes tile) {
    static constexpr std::array start_marker{std::byte{0xff}, std::byte{0xd8}};
    static constexpr std::array end_marker{std::byte{0xff}, std::byte{0xd9}};
    auto const shared = tables.empty() ? Bytes() : jpeg_body(tables);
    auto const image = jpeg_body(tile);
    if (!shared || !image) return {};
    std::vector<std::byte> whole;
    for (auto const part : {Bytes(start_marker), *shared, *image, Bytes(end_marker)})
      whole.insert(whole.end(), part.begin(), part.end());
    if (!ScanChecker().is_whole(Bytes(whole).subspan(2, whole.size() - 4))) return {};
    return whole;
  }
}  // namespace sluice::slide
