#include "plugins/Slide/src/tiff/OpenSeries.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "plugins/Slide/src/Colours.h"
#include "plugins/Slide/src/Orientation.h"
#include "plugins/Slide/src/Units.h"
#include "plugins/Slide/src/tiff/Samples.h"
#include "plugins/Slide/src/tiff/TiffImage.h"

namespace sluice::slide {
  namespace {
    double size_from_resolution(TiffHandle const& handle, std::uint32_t tag) {
      auto const unit = handle.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
      double const per_unit = handle.tag<float>(tag).value_or(0);
      if (unit != RESUNIT_INCH && unit != RESUNIT_CENTIMETER) return 0;
      // What programs write when they do not know.
      auto const per_inch = unit == RESUNIT_INCH ? per_unit : 2.54 * per_unit;
      auto const is_near = [&](double placeholder) { return std::abs(per_inch - placeholder) < 0.1; };
      if (per_unit == 1 || std::ranges::any_of(std::array{25.4, 72.0, 96.0}, is_near)) return 0;
      return sound_size((unit == RESUNIT_INCH ? 25400 : 10000) / per_unit);
    }

    Tiling geometry_of(TiffSeries const& series, TiffPage const& page, TiffHandle const& handle) {
      Tiling image{page.width, page.height, series.planes,     series.times, 0,
                   0,          0,           series.pixel_size, {},           series.frame_seconds};
      auto& size = image.pixel_size;
      if (size.x == 0 && size.y == 0) {
        size = {size_from_resolution(handle, TIFFTAG_XRESOLUTION), size_from_resolution(handle, TIFFTAG_YRESOLUTION),
                size.z};
      }
      // A file that gives one side of a pixel means a square.
      if (size.x == 0 || size.y == 0) size.x = size.y = max(size.x, size.y);
      if (auto const& full = series.first(); !page.has_size_of(full)) cover(image, full.width, full.height);
      return image;
    }

    /// 0 unless the file says that it is less than the largest value of the type.
    double stated_white(TiffSeries const& series, TiffHandle const& handle, bool renders) {
      auto const& page = series.first();
      auto const type = page.form().type;
      if (renders && (page.bits < 8 || page.photometric == PHOTOMETRIC_PALETTE)) return 0;
      auto white =
          std::ldexp(1.0, series.significant_bits > 0 ? min<int>(series.significant_bits, page.bits) : page.bits) - 1;
      // Some programs state the largest value that happens to occur.
      std::uint16_t most = 0;
      if (TIFFGetField(handle.get(), TIFFTAG_MAXSAMPLEVALUE, &most) == 1 && most >= 255 &&
          std::has_single_bit(most + 1U))
        white = min<double>(white, most);
      return white < largest_integer(type) ? white : 0;
    }

    /// Whether its colours are there to tell values apart, and not to tint grey ones.
    bool names_objects(std::vector<Rgb> const& palette, bool is_lookup_table) {
      auto const tolerance = max<std::ptrdiff_t>(16, 512 / std::ssize(palette));
      std::size_t jumps = 0;
      for (std::size_t value = 1; value < palette.size(); ++value) {
        auto const is_near = [&](int left, int right) { return std::abs(left - right) <= tolerance; };
        if (!std::ranges::equal(palette[value - 1], palette[value], is_near)) ++jumps;
      }
      // A table for measured values may have a few steps, to mark saturation or to show contours.
      return palette.size() <= 4 || jumps > (is_lookup_table ? palette.size() / 2 : 0);
    }

    /// Names the sample behind the colours, if it is alpha.
    void name_alpha(std::vector<ImageChannel>& channels, TiffHandle const& handle) {
      std::uint16_t count = 0;
      std::uint16_t const* kinds = nullptr;
      if (TIFFGetField(handle.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds) != 1 || count != 1 || channels.size() < 2 ||
          *kinds == EXTRASAMPLE_UNSPECIFIED || !channels.back().name.empty()) {
        return;
      }
      channels.back().name = "Alpha";
      if (channels.size() == 2) channels.front().colour = Rgb{255, 255, 255};
    }

    ImageTraits traits_of(TiffSeries const& series, TiffHandle const& handle, bool renders) {
      auto const& page = series.first();
      ImageTraits traits{.channels = {},
                         .white = stated_white(series, handle, renders),
                         .icc_profile = handle.bytes_of(TIFFTAG_ICCPROFILE)};
      bool const has_palette = page.photometric == PHOTOMETRIC_PALETTE && page.samples == 1 && page.bits <= 16;
      auto const in_plane = series.levels.front().size() / series.planes / series.times;
      if (page.is_rgb() || (has_palette && renders)) {
        auto const type = has_palette ? ColumnType::uint8 : page.form().type;
        auto colours = rgb_channels(traits.white > 0 ? traits.white : type == ColumnType::uint8 ? 255 : 0);
        colours.resize(max<std::size_t>(page.samples, 3));
        for (std::size_t number = 0; number < in_plane; ++number)
          traits.channels.insert(traits.channels.end(), colours.begin(), colours.end());
        // A program may store three dyes as the samples of one page.
        if (series.channels.size() == traits.channels.size()) traits.channels = series.channels;
        return traits;
      }
      if (series.channels.size() == in_plane * page.samples) traits.channels = series.channels;
      traits.channels.resize(in_plane * page.samples);
      for (std::size_t number = 0; number < in_plane && !renders; ++number) {
        if (series.levels.front()[number].photometric == PHOTOMETRIC_MINISWHITE)
          traits.channels[number * page.samples].is_inverted = true;
      }
      if (has_palette && in_plane == 1) {
        traits.palette = palette_of(handle, page.bits);
        traits.are_labels = names_objects(traits.palette, series.has_lookup_table);
        if (!traits.are_labels)
          set_colour_from_ramp(traits.channels.front(), traits.palette.front(), traits.palette.back());
      }
      return traits;
    }
  }  // namespace

  std::unique_ptr<StoredImage> open_series(TiffSeries const& series, std::size_t level, bool renders) {
    TiffHandle handle(series.first().file->path, true);
    handle.go_to(series.first().offset);
    auto const& pages = series.levels[level];
    auto traits = traits_of(series, handle, renders);
    if (std::ssize(traits.channels) == series.first().samples) name_alpha(traits.channels, handle);
    auto image = open_tiff_level({pages, geometry_of(series, pages.front(), handle), std::move(traits),
                                  leading_number(handle.text(TIFFTAG_GDAL_NODATA))},
                                 renders);
    return upright(std::move(image),
                   series.may_be_turned ? handle.tag<std::uint16_t>(TIFFTAG_ORIENTATION).value_or(1) : 1);
  }
}  // namespace sluice::slide
