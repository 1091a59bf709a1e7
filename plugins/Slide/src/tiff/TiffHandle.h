#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace sluice::slide {
  /// libtiff on one file, for one thread at a time. Its complaints become exceptions, which do not name the file.
  class TiffHandle {
   public:
    /// A lazy one reads of a page's table of tiles only what it needs, and so does not check the table's length.
    explicit TiffHandle(std::filesystem::path const& path, bool is_lazy = false);
    TiffHandle(TiffHandle const&) = delete;
    TiffHandle& operator=(TiffHandle const&) = delete;
    ~TiffHandle();

    TIFF* get() const { return tiff_; }

    /// A directory is known by its offset in the file.
    std::uint64_t directory() const { return TIFFCurrentDirOffset(tiff_); }
    void go_to(std::uint64_t offset);
    bool go_to_next();

    template <class T>
    std::optional<T> tag(std::uint32_t number) const {
      T value{};
      return TIFFGetFieldDefaulted(tiff_, number, &value) == 1 ? std::optional(value) : std::nullopt;
    }

    struct Entry {
      std::uint64_t count;
      std::uint64_t bytes;
      std::uint64_t offset;  ///< Of its values in the file.
    };

    /// From the directory as it stands in the file: libtiff drops what it does not expect.
    std::optional<Entry> entry(std::uint16_t tag) const;

    // The values of such an entry, or nothing if there is none. `text` ends at the first NUL.
    std::string bytes_of(std::uint16_t tag) const;
    std::string text(std::uint16_t tag) const;

    /// The whole number that these bytes are, in the file's byte order.
    std::uint64_t number_in(std::string_view bytes) const;

    /// Throws if the file ends sooner.
    void read(std::uint64_t offset, std::span<std::byte> to) const;

    /// Throws what libtiff has said since the last call, unless the work has succeeded and lost no pixels.
    void check(bool has_succeeded);

   private:
    static int note_error(TIFF*, void* handle, char const* module, char const* format, va_list arguments);
    static int note_warning(TIFF*, void* handle, char const* module, char const* format, va_list arguments);

    std::string read(std::uint64_t offset, std::size_t count) const;

    TIFF* tiff_ = nullptr;
    std::string complaint_;
    bool has_lost_pixels_ = false;
  };
}  // namespace sluice::slide
