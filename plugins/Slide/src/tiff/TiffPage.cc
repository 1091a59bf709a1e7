#include "plugins/Slide/src/tiff/TiffPage.h"

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/tiff/Jpeg2000.h"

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
      if (is_jpeg && page.bits != 8) throw Error("JPEG with {} bits is not supported", page.bits);
      if (page.depth > 1) throw Error("pages with a depth are not supported");
    }
  }  // namespace

  TiffPage::TiffPage(TiffHandle const& handle)
      : offset(handle.directory()),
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
    auto const predictor = handle.entry(TIFFTAG_PREDICTOR);
    if (predictor && (compression == COMPRESSION_NONE || compression == COMPRESSION_PACKBITS))
      own_predictor = predictor->first_short;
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

  bool TiffPage::needs_conversion() const {
    return photometric == PHOTOMETRIC_PALETTE || bits != 8 * size_of(type_of(*this));
  }

  Coding TiffPage::coding() const {
    if (!is_tiled || needs_conversion() || photometric == PHOTOMETRIC_MINISWHITE || own_predictor > PREDICTOR_NONE ||
        has_swapped_bytes || has_reversed_bits) {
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
    if (photometric == PHOTOMETRIC_PALETTE) {
      if (samples != 1 || (form.type != uint8 && form.type != uint16))
        throw Error("a palette is supported only for one sample of up to 16 bits");
      form = {form.pieces, uint8, 3, 3, true};
      form.check(is_tiled ? "tile" : "strip");
    }
    if (photometric == PHOTOMETRIC_MINISWHITE && sample_format == SAMPLEFORMAT_IEEEFP) {
      throw Error("min-is-white is not supported for floats, which have no largest value");
    }
    if (is_jpeg_2000() && (needs_conversion() &&
                           (bits < 8 || photometric == PHOTOMETRIC_PALETTE || sample_format == SAMPLEFORMAT_IEEEFP))) {
      throw Error("JPEG 2000 is supported only for integers of 8 bits or more");
    }
    return form;
  }
}  // namespace sluice::slide
