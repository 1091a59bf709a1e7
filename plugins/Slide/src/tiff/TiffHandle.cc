#include "plugins/Slide/src/tiff/TiffHandle.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/ReadAt.h"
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
      return module.starts_with("Fax");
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

  TiffHandle::TiffHandle(std::filesystem::path const& path, bool is_lazy) {
    std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> const options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_warning, this);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 2 * most_piece_bytes);
    // Not mapped: the pages would count as the job's memory, and a file that shrinks would end it with a signal.
    std::unique_ptr<TIFF, void (*)(TIFF*)> opened(TIFFOpenExt(path.c_str(), is_lazy ? "rmO" : "rm", options.get()),
                                                  TIFFClose);
    check(opened != nullptr);
    tiff_ = opened.release();
  }

  TiffHandle::~TiffHandle() { TIFFClose(tiff_); }

  void TiffHandle::go_to(std::uint64_t offset) {
    if (offset != directory()) check(TIFFSetSubDirectory(tiff_, offset) == 1);
  }

  bool TiffHandle::go_to_next() {
    if (TIFFLastDirectory(tiff_) != 0) return false;
    try {
      check(TIFFReadDirectory(tiff_) == 1);
    } catch (Error const& error) {
      throw Error("its chain of pages is cut short or damaged: {}", error.what());
    }
    return true;
  }

  void TiffHandle::read(std::uint64_t offset, std::span<std::byte> to) const {
    if (!read_at(TIFFFileno(tiff_), offset, to)) throw Error("cannot read it: {}", read_failure());
  }

  std::string TiffHandle::read(std::uint64_t offset, std::size_t count) const {
    std::string bytes(count, '\0');
    read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }

  std::uint64_t TiffHandle::number_in(std::string_view bytes) const {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      value = value << 8U | static_cast<std::uint8_t>(bytes[TIFFIsBigEndian(tiff_) != 0 ? i : bytes.size() - 1 - i]);
    }
    return value;
  }

  std::optional<TiffHandle::Entry> TiffHandle::entry(std::uint16_t tag) const {
    bool const is_big = TIFFIsBigTIFF(tiff_) != 0;
    std::size_t const wide = is_big ? 8 : 4;
    auto const start = read(directory(), is_big ? 8 : 2);
    auto const first = directory() + start.size();
    auto const entry_bytes = 4 + 2 * wide;
    auto const entries = read(first, min<std::uint64_t>(number_in(start), UINT16_MAX) * entry_bytes);
    for (std::size_t at = 0; at < entries.size(); at += entry_bytes) {
      auto const field = [&](std::size_t place, std::size_t bytes) {
        return number_in(std::string_view(entries).substr(at + place, bytes));
      };
      if (field(0, 2) != tag) continue;
      auto const count = field(4, wide);
      auto const bytes = count * TIFFDataWidth(static_cast<TIFFDataType>(min<std::uint64_t>(field(2, 2), 31)));
      return Entry{count, bytes, bytes <= wide ? first + at + 4 + wide : field(4 + wide, wide)};
    }
    return std::nullopt;
  }

  std::string TiffHandle::bytes_of(std::uint16_t tag) const {
    auto const found = entry(tag);
    if (!found) return {};
    auto const file_bytes = TIFFGetSizeProc(tiff_)(TIFFClientdata(tiff_));
    if (found->bytes > file_bytes || found->offset > file_bytes - found->bytes) {
      throw Error("its tag {} lies past the end of the file, which is cut short", tag);
    }
    return read(found->offset, found->bytes);
  }

  std::string TiffHandle::text(std::uint16_t tag) const {
    auto const bytes = bytes_of(tag);
    return bytes.substr(0, bytes.find('\0'));
  }

  void TiffHandle::check(bool has_succeeded) {
    auto const complaint = std::exchange(complaint_, {});
    if (std::exchange(has_lost_pixels_, false) || !has_succeeded) {
      throw Error("{}", complaint.empty() ? "its data or its chain of pages is damaged" : complaint);
    }
  }
}  // namespace sluice::slide
