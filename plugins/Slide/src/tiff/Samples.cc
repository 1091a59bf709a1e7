#include "plugins/Slide/src/tiff/Samples.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  namespace {
    std::size_t samples_in_row(TiffPage const& page) {
      return std::size_t{page.piece_width} * (page.is_planar ? 1 : page.samples);
    }

    /// Packed samples start with their highest bit.
    std::uint16_t sample_at(std::byte const* row, std::size_t place, unsigned bits) {
      std::uint16_t value = 0;
      if (bits == 16) {
        std::memcpy(&value, row + 2 * place, 2);
        return value;
      }
      auto const end = (place + 1) * bits;
      std::uint32_t window = 0;
      for (auto byte = place * bits / 8; 8 * byte < end; ++byte)
        window = window << 8U | std::to_integer<std::uint32_t>(row[byte]);
      return static_cast<std::uint16_t>(window >> (7 - (end - 1) % 8) & ((1U << bits) - 1));
    }

    float from_half(std::uint16_t half) {
      int const exponent = half >> 10 & 31;
      auto const fraction = static_cast<float>(half & 1023);
      float const size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                         : exponent == 0 ? std::ldexp(fraction, -24)
                                         : std::ldexp(1024 + fraction, exponent - 25);
      return half >> 15 != 0 ? -size : size;
    }

    template <class Convert>
    void convert_each(TiffPage const& page, Index rows, std::byte const* from, std::byte* to, Convert convert) {
      for (Index row = 0; row < rows; ++row, from += stored_row_bytes(page)) {
        for (std::size_t i = 0, count = samples_in_row(page); i < count; ++i) {
          auto const pixel = convert(sample_at(from, i, page.bits));
          std::memcpy(to, &pixel, sizeof pixel);
          to += sizeof pixel;
        }
      }
    }
  }  // namespace

  std::vector<Rgb> palette_of(TiffHandle const& handle, unsigned bits) {
    std::array<std::uint16_t*, 3> maps{};
    if (TIFFGetField(handle.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) != 1)
      throw Error("its palette is missing");
    std::vector<Rgb> colours(std::size_t{1} << bits);
    // Some programs write 8-bit colours, against the standard.
    bool const is_wide =
        std::ranges::any_of(maps, [&](auto const* map) { return *std::max_element(map, map + colours.size()) > 255; });
    for (std::size_t i = 0; i < colours.size(); ++i) {
      for (std::size_t channel = 0; channel < 3; ++channel) colours[i][channel] = maps[channel][i] >> (is_wide ? 8 : 0);
    }
    return colours;
  }

  std::size_t stored_row_bytes(TiffPage const& page) {
    return divide_up<std::size_t>(samples_in_row(page) * page.bits, 8);
  }

  void undo_predictor(TiffPage const& page, bool is_swapped, Index rows, std::byte* piece) {
    std::size_t const width = page.bits / 8;
    std::size_t const stride = page.is_planar ? 1 : page.samples;
    auto const count = samples_in_row(page);
    std::vector<std::uint8_t> planes;
    for (Index row = 0; row < rows; ++row) {
      std::span const bytes(reinterpret_cast<std::uint8_t*>(piece) + row * count * width, count * width);
      if (page.own_predictor == PREDICTOR_HORIZONTAL) {
        for (auto i = stride; i < count; ++i) {
          std::array<std::uint64_t, 2> terms{};
          std::memcpy(&terms[0], &bytes[(i - stride) * width], width);
          std::memcpy(&terms[1], &bytes[i * width], width);
          auto const sum = terms[0] + terms[1];
          std::memcpy(&bytes[i * width], &sum, width);
        }
        continue;
      }
      // The differences of bytes, of which the samples' highest come first.
      for (std::size_t i = 0; is_swapped && i < count; ++i) std::ranges::reverse(bytes.subspan(i * width, width));
      planes.assign(bytes.begin(), bytes.end());
      for (auto i = stride; i < planes.size(); ++i) planes[i] += planes[i - stride];
      for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = planes[(width - 1 - i % width) * count + i / width];
    }
  }

  void convert_samples(TiffHandle const& handle, TiffPage const& page, Index rows, std::byte const* from,
                       std::byte* to) {
    if (page.shows_palette()) {
      convert_each(page, rows, from, to,
                   [colours = palette_of(handle, page.bits)](std::uint16_t index) { return colours[index]; });
    } else if (page.sample_format == SAMPLEFORMAT_IEEEFP) {
      convert_each(page, rows, from, to, from_half);
    } else if (page.bits < 8 && !page.is_rendered) {
      convert_each(page, rows, from, to, [](std::uint16_t value) { return static_cast<std::uint8_t>(value); });
    } else if (page.bits < 8) {
      convert_each(page, rows, from, to, [most = (1 << page.bits) - 1](std::uint16_t value) {
        return static_cast<std::uint8_t>((value * 255 + most / 2) / most);
      });
    } else {
      convert_each(page, rows, from, to, [](std::uint16_t value) { return value; });
    }
  }

  void invert_grey(TiffPage const& page, std::span<std::byte> piece) {
    auto const bytes = divide_up<std::size_t>(page.bits, 8);
    auto const mask = page.bits > 8 && page.bits < 16 ? (std::uint64_t{1} << page.bits) - 1 : ~std::uint64_t{0};
    for (std::size_t at = 0; at < piece.size(); at += bytes * (page.is_planar ? 1 : page.samples)) {
      for (std::size_t byte = 0; byte < bytes; ++byte) piece[at + byte] ^= static_cast<std::byte>(mask >> (8 * byte));
    }
  }
}  // namespace sluice::slide
