#include "plugins/Slide/src/tiff/TiffPage.h"

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/jpeg/Jpeg2000.h"
#include "plugins/Slide/src/tiff/Samples.h"

namespace sluice::slide {
  namespace {
    using enum ColumnType;

    ColumnType type_of(TiffPage const& page) {
      auto const bits = page.bits;
      auto const by_width = [&](std::array<ColumnType, 4> types) {
        return types[bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3];
      };
      bool const is_whole = bits == 8 || bits == 16 || bits == 32 || bits == 64;
      bool const is_unsigned = page.sample_format == SAMPLEFORMAT_UINT || page.sample_format == SAMPLEFORMAT_VOID;
      if (is_unsigned && (is_whole || (bits > 0 && bits < 16))) return by_width({uint8, uint16, uint32, uint64});
      if (page.sample_format == SAMPLEFORMAT_INT && is_whole) return by_width({int8, int16, int32, int64});
      if (page.sample_format == SAMPLEFORMAT_IEEEFP && is_whole && bits > 8) return bits == 64 ? float64 : float32;
      throw Error("{} samples of {} bits are not supported",
                  page.sample_format > SAMPLEFORMAT_VOID ? "complex"
                  : is_unsigned                          ? "unsigned"
                                                         : "signed or floating",
                  bits);
    }

    void check_coding(TiffPage const& page) {
      auto const* const codec = TIFFFindCODEC(page.compression);
      if (!page.is_jpeg_2000() &&
          (page.compression == COMPRESSION_OJPEG || TIFFIsCODECConfigured(page.compression) == 0)) {
        throw Error("the compression {}{} is not supported", page.compression,
                    codec ? fmt::format(" ({})", codec->name) : "");
      }
      bool const is_jpeg = page.compression == COMPRESSION_JPEG;
      if (page.photometric == PHOTOMETRIC_YCBCR &&
          (page.is_planar || page.samples != 3 || !(is_jpeg || page.is_jpeg_2000()))) {
        throw Error("YCbCr is supported only as three interleaved samples in JPEG or JPEG 2000");
      }
      if (page.photometric == PHOTOMETRIC_LOGL || page.photometric == PHOTOMETRIC_LOGLUV)
        throw Error("LogLuv is not supported");
      if (page.own_predictor > PREDICTOR_FLOATINGPOINT || (page.own_predictor > PREDICTOR_NONE && page.bits % 8 != 0)) {
        throw Error("the predictor {} is not supported for samples of {} bits", page.own_predictor, page.bits);
      }
      if (is_jpeg && page.shows_palette()) throw Error("a palette is not applied to JPEG");
      if (is_jpeg && page.bits != 8) throw Error("JPEG with {} bits is not supported", page.bits);
      if (page.depth > 1) throw Error("pages with a depth are not supported");
    }
  }  // namespace

  TiffPage::TiffPage(TiffHandle const& handle, std::shared_ptr<TiffFile const> in_file)
      : file(std::move(in_file)),
        description(std::make_shared<std::string>(handle.tag<char const*>(TIFFTAG_IMAGEDESCRIPTION).value_or(""))),
        offset(handle.directory()),
        width(handle.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH).value_or(0)),
        height(handle.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH).value_or(0)),
        is_tiled(TIFFIsTiled(handle.get()) != 0),
        piece_width(is_tiled ? handle.tag<std::uint32_t>(TIFFTAG_TILEWIDTH).value_or(0) : width),
        piece_height(is_tiled ? handle.tag<std::uint32_t>(TIFFTAG_TILELENGTH).value_or(0)
                              : min(handle.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP).value_or(height), height)),
        samples(handle.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL).value_or(1)),
        bits(handle.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE).value_or(1)),
        sample_format(handle.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT).value_or(SAMPLEFORMAT_UINT)),
        photometric(handle.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC).value_or(PHOTOMETRIC_MINISBLACK)),
        compression(handle.tag<std::uint16_t>(TIFFTAG_COMPRESSION).value_or(COMPRESSION_NONE)),
        is_planar(samples > 1 && handle.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
        has_swapped_bytes(bits > 8 && TIFFIsByteSwapped(handle.get()) != 0),
        has_reversed_bits(handle.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB),
        depth(handle.tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH).value_or(1)),
        subfile_type(handle.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE).value_or(0)) {
    if (compression == COMPRESSION_NONE || compression == COMPRESSION_PACKBITS) {
      own_predictor = max<std::uint16_t>(handle.number_in(handle.bytes_of(TIFFTAG_PREDICTOR)), PREDICTOR_NONE);
    }
    auto const tiles = handle.entry(TIFFTAG_TILEOFFSETS);
    has_spare_tiles = tiles && tiles->count > TIFFNumberOfTiles(handle.get());
    std::uint16_t count = 0;
    std::uint64_t* offsets = nullptr;
    if (TIFFGetField(handle.get(), TIFFTAG_SUBIFD, &count, &offsets) == 1) sub_pages.assign(offsets, offsets + count);
  }

  bool TiffPage::is_jpeg_2000() const {
    return compression == aperio_ycbcr_compression || compression == aperio_rgb_compression ||
           compression == COMPRESSION_JP2000;
  }

  bool TiffPage::needs_conversion() const { return shows_palette() || bits != 8 * size_of(type_of(*this)); }

  Coding TiffPage::coding() const {
    if (!is_tiled || needs_conversion() || inverts() || own_predictor > PREDICTOR_NONE || has_swapped_bytes ||
        has_reversed_bits) {
      return Coding::other;
    }
    if (compression == COMPRESSION_NONE) return Coding::raw;
    if (compression != COMPRESSION_JPEG || !(is_planar || samples == 1 || samples == 3)) return Coding::other;
    return photometric == PHOTOMETRIC_YCBCR ? Coding::ycbcr_jpeg : Coding::plain_jpeg;
  }

  StoredForm TiffPage::form() const {
    check_coding(*this);
    auto const side = [](std::uint32_t length) { return static_cast<Index>(min<std::uint32_t>(length, max_index)); };
    StoredForm form{{width, height, 1, 1, side(piece_width), side(piece_height)},
                    type_of(*this),
                    samples,
                    is_planar ? 1 : samples,
                    true};
    form.check(is_tiled ? "tile" : "strip");
    if (has_spare_tiles) throw Error("it lists more tiles than its size needs");
    if (shows_palette()) {
      if (samples != 1 || (form.type != uint8 && form.type != uint16))
        throw Error("a palette is supported only for one sample of up to 16 bits");
      form = {form.pieces, uint8, 3, 3, true};
      form.check(is_tiled ? "tile" : "strip");
    }
    if (inverts() && sample_format == SAMPLEFORMAT_IEEEFP) {
      throw Error("min-is-white is not supported for floats, which have no largest value");
    }
    if (is_jpeg_2000() &&
        (needs_conversion() && (bits < 8 || shows_palette() || sample_format == SAMPLEFORMAT_IEEEFP))) {
      throw Error("JPEG 2000 is supported only for integers of 8 bits or more");
    }
    return form;
  }

  std::vector<TiffPage> read_pages(std::filesystem::path const& path) {
    TiffHandle handle(path);
    auto const file = std::make_shared<TiffFile const>(TiffFile{path, std::filesystem::file_size(path)});
    std::vector<TiffPage> pages;
    do {
      if (pages.size() == most_pages) throw Error("it is past the limit of {} pages", most_pages);
      auto& page = pages.emplace_back(handle, file);
      // All pages may point at one long text.
      if (pages.size() > 1 && *page.description == *pages.end()[-2].description)
        page.description = pages.end()[-2].description;
    } while (handle.go_to_next());
    return pages;
  }

  std::vector<TiffPage> planes_behind(TiffPage const& first, std::int64_t count) {
    if (std::cmp_greater(count, most_planes)) throw Error("it is past the limit of {} planes", most_planes);
    if (first.compression != COMPRESSION_NONE)
      throw Error("it describes {} planes, but has a page for only one", count);
    auto const pieces = first.form().pieces;
    auto const rows = first.is_tiled ? pieces.rows() * pieces.columns() * pieces.tile_height : pieces.height;
    auto const plane_bytes = stored_row_bytes(first) * rows * (first.is_planar ? first.samples : 1);
    if (plane_bytes > first.file->bytes / count) throw Error("it describes {} planes, but is cut short", count);
    std::vector planes(count, first);
    for (std::int64_t plane = 0; plane < count; ++plane) {
      planes[plane].shift = plane * plane_bytes;
      planes[plane].sub_pages.clear();
    }
    return planes;
  }
}  // namespace sluice::slide
