#include "plugins/Slide/src/jpeg/Jpeg2000.h"

#include <openjpeg.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  namespace {
    template <class T>
    using Owned = std::unique_ptr<T, void (*)(T*)>;

    struct Cursor {
      std::span<std::byte const> bytes;
      std::size_t at = 0;
    };

    Owned<opj_stream_t> stream_over(Cursor& cursor) {
      Owned<opj_stream_t> stream(opj_stream_create(cursor.bytes.size(), OPJ_TRUE), opj_stream_destroy);
      if (!stream) throw std::bad_alloc();
      opj_stream_set_user_data(stream.get(), &cursor, nullptr);
      opj_stream_set_user_data_length(stream.get(), cursor.bytes.size());
      opj_stream_set_read_function(stream.get(), [](void* to, OPJ_SIZE_T wanted, void* data) {
        auto& [bytes, at] = *static_cast<Cursor*>(data);
        if (at >= bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
        auto const count = min(wanted, bytes.size() - at);
        std::memcpy(to, &bytes[at], count);
        at += count;
        return count;
      });
      opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) {
        static_cast<Cursor*>(data)->at += count;
        return count;
      });
      opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T place, void* data) -> OPJ_BOOL {
        static_cast<Cursor*>(data)->at = place;
        return OPJ_TRUE;
      });
      return stream;
    }

    void check_size(opj_image_t const& image, StoredForm const& form, Index2 needed) {
      auto const fits = [](std::uint32_t side, Index least, Index most) {
        return std::cmp_greater_equal(side, least) && std::cmp_less_equal(side, most);
      };
      if (image.x0 != 0 || image.y0 != 0 || !fits(image.x1, needed.x, form.pieces.tile_width) ||
          !fits(image.y1, needed.y, form.pieces.tile_height) ||
          std::cmp_not_equal(image.numcomps, form.piece_channels)) {
        throw Error("its JPEG 2000 data has {} x {} pixels and {} channels, which is not the tile's size", image.x1,
                    image.y1, image.numcomps);
      }
    }

    template <class Cell>
    void interleave(opj_image_t const& image, StoredForm const& form, Cell* to) {
      for (std::size_t channel = 0; channel < image.numcomps; ++channel) {
        auto const& component = image.comps[channel];
        if (component.prec > 8 * sizeof(Cell)) throw Error("its JPEG 2000 data has more bits than its tags say");
        if (!component.data) throw Error("its JPEG 2000 data lacks a channel");
        for (std::size_t y = 0; y < image.y1; ++y) {
          auto const* const from = component.data + y / component.dy * component.w;
          auto* const row = to + y * form.pieces.tile_width * image.numcomps + channel;
          for (std::uint32_t x = 0; x < image.x1; ++x) {
            row[std::size_t{x} * image.numcomps] = static_cast<Cell>(from[component.dx == 1 ? x : x / component.dx]);
          }
        }
      }
    }

    /// With JFIF's weights, in 16-bit fixed point.
    void ycbcr_to_rgb(std::span<std::byte> pixels) {
      for (std::size_t i = 0; i + 2 < pixels.size(); i += 3) {
        int const luma = std::to_integer<int>(pixels[i]) * 65536 + 32768;
        int const blue = std::to_integer<int>(pixels[i + 1]) - 128;
        int const red = std::to_integer<int>(pixels[i + 2]) - 128;
        auto const level = [&](int change) {
          return static_cast<std::byte>(std::clamp((luma + change) >> 16, 0, 255));
        };
        pixels[i] = level(91881 * red);
        pixels[i + 1] = level(-22554 * blue - 46802 * red);
        pixels[i + 2] = level(116130 * blue);
      }
    }
  }  // namespace

  void decode_jpeg_2000(std::span<std::byte const> from, StoredForm const& form, Index2 needed, bool is_ycbcr,
                        std::span<std::byte> to) {
    Owned<opj_codec_t> const codec(
        opj_create_decompress(from.front() == std::byte{0xFF} ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec);
    std::string complaint;
    auto const note = [](char const* message, void* kept) {
      if (auto& text = *static_cast<std::string*>(kept); text.empty())
        text.assign(message, std::strcspn(message, "\n"));
    };
    opj_set_error_handler(codec.get(), note, &complaint);
    auto const require = [&](OPJ_BOOL has_succeeded) {
      if (has_succeeded == OPJ_FALSE) throw Error("its JPEG 2000 data is damaged: {}", complaint);
    };
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    require(opj_setup_decoder(codec.get(), &parameters));
    Cursor cursor{from};
    auto const stream = stream_over(cursor);
    opj_image_t* header = nullptr;
    auto const has_header = opj_read_header(stream.get(), codec.get(), &header);
    Owned<opj_image_t> const image(header, opj_image_destroy);
    require(has_header);
    check_size(*image, form, needed);
    auto* stream_info = opj_get_cstr_info(codec.get());
    bool const undoes_colours_itself = stream_info && stream_info->m_default_tile_info.mct != 0;
    opj_destroy_cstr_info(&stream_info);
    require(opj_decode(codec.get(), stream.get(), image.get()));
    // A palette in a JP2 file changes the channels.
    check_size(*image, form, needed);

    std::ranges::fill(to, std::byte{0});
    auto const bytes = size_of(form.type);
    if (bytes == 1) interleave(*image, form, reinterpret_cast<std::uint8_t*>(to.data()));
    if (bytes == 2) interleave(*image, form, reinterpret_cast<std::uint16_t*>(to.data()));
    if (bytes > 2) throw Error("JPEG 2000 is supported for up to 16 bits");
    if (!is_ycbcr || undoes_colours_itself) return;
    if (bytes != 1 || form.piece_channels != 3)
      throw Error("YCbCr in JPEG 2000 is supported only as three samples of 8 bits");
    ycbcr_to_rgb(to);
  }
}  // namespace sluice::slide
