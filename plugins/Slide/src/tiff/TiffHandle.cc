#include "plugins/Slide/src/tiff/TiffHandle.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  namespace {
    std::string formatted(char const* format, va_list arguments) {
      std::array<char, 256> text{};
      std::vsnprintf(text.data(), text.size(), format, arguments);
      return text.data();
    }

    /// libtiff only warns of these, and makes the missing pixels up.
    bool loses_pixels(std::string_view module, std::string_view warning) {
      auto const mentions = [&](std::string_view words) { return warning.find(words) != std::string_view::npos; };
      if (warning.starts_with("Incorrect count for \"")) return mentions("Offsets\"") || mentions("ByteCounts\"");
      if (module == "JPEGLib") return mentions("remature end") || (mentions("Corrupt") && !mentions("extraneous"));
      return mentions("Improper JPEG strip/tile size") || module.starts_with("Fax");
    }
  }  // namespace

  int TiffHandle::note_error(TIFF*, void* handle, char const*, char const* format, va_list arguments) {
    auto& complaint = static_cast<TiffHandle*>(handle)->complaint_;
    if (complaint.empty()) complaint = formatted(format, arguments);
    return 1;
  }

  int TiffHandle::note_warning(TIFF*, void* handle, char const* module, char const* format, va_list arguments) {
    auto& self = *static_cast<TiffHandle*>(handle);
    if (auto warning = formatted(format, arguments);
        !self.has_lost_pixels_ && loses_pixels(module ? module : "", warning)) {
      self.complaint_ = warning.starts_with("Incorrect count") ? "it lists fewer tiles or strips than its size needs"
                                                               : std::move(warning);
      self.has_lost_pixels_ = true;
    }
    return 1;
  }

  TiffHandle::TiffHandle(std::filesystem::path const& path) {
    std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> const options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_warning, this);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 2 * most_piece_bytes);
    // Not mapped: the pages would count as the job's memory, and a file that shrinks would end it with a signal.
    std::unique_ptr<TIFF, void (*)(TIFF*)> opened(TIFFOpenExt(path.c_str(), "rm", options.get()), TIFFClose);
    check(opened != nullptr);
    tiff_ = opened.release();
  }

  TiffHandle::~TiffHandle() { TIFFClose(tiff_); }

  void TiffHandle::go_to(std::uint64_t offset) {
    if (offset != directory()) check(TIFFSetSubDirectory(tiff_, offset) == 1);
  }

  bool TiffHandle::go_to_next() {
    if (TIFFLastDirectory(tiff_) != 0) return false;
    check(TIFFReadDirectory(tiff_) == 1);
    return true;
  }

  std::optional<TiffHandle::Entry> TiffHandle::entry(std::uint16_t tag) const {
    bool const is_big = TIFFIsBigTIFF(tiff_) != 0;
    std::size_t const wide = is_big ? 8 : 4;
    auto const read = [&](std::uint64_t offset, std::size_t count) {
      std::vector<std::uint8_t> bytes(count);
      if (std::cmp_not_equal(::pread(TIFFFileno(tiff_), bytes.data(), count, static_cast<off_t>(offset)), count)) {
        throw Error("one of its directories is cut short");
      }
      return bytes;
    };
    auto const number = [&](std::uint8_t const* bytes, std::size_t count) {
      std::uint64_t value = 0;
      for (std::size_t i = 0; i < count; ++i)
        value = value << 8U | bytes[TIFFIsBigEndian(tiff_) != 0 ? i : count - 1 - i];
      return value;
    };
    auto const start = read(directory(), is_big ? 8 : 2);
    auto const entry_bytes = 4 + 2 * wide;
    auto const entries = read(directory() + start.size(),
                              min<std::uint64_t>(number(start.data(), start.size()), UINT16_MAX) * entry_bytes);
    for (std::size_t at = 0; at < entries.size(); at += entry_bytes) {
      if (number(&entries[at], 2) != tag) continue;
      return Entry{number(&entries[at + 4], wide), static_cast<std::uint16_t>(number(&entries[at + 4 + wide], 2))};
    }
    return std::nullopt;
  }

  void TiffHandle::check(bool has_succeeded) {
    auto const complaint = std::exchange(complaint_, {});
    if (std::exchange(has_lost_pixels_, false) || !has_succeeded) {
      throw Error("{}", complaint.empty() ? "its data or its chain of pages is damaged" : complaint);
    }
  }
}  // namespace sluice::slide
