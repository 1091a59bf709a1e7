#include "plugins/Slide/src/jpeg/Jpeg.h"

// jpeglib.h needs these before it.
#include <csetjmp>
#include <cstdio>

#include <jerror.h>
#include <jpeglib.h>

#include <algorithm>
#include <array>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  namespace {
    using Bytes = std::span<std::byte const>;

    /// libjpeg, whose errors become exceptions. So do its warnings, after which it would make pixels up.
    class Decompressor {
     public:
      Decompressor() {
        state.err = jpeg_std_error(&errors_);
        errors_.error_exit = fail;
        errors_.emit_message = [](j_common_ptr common, int level) {
          constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM, JWRN_NOT_SEQUENTIAL};
          if (level < 0 && std::ranges::count(harmless, common->err->msg_code) == 0) fail(common);
        };
        state.client_data = this;
        guarded([&] { jpeg_create_decompress(&state); });
        state.mem->max_memory_to_use = 4 * most_piece_bytes;
      }
      Decompressor(Decompressor const&) = delete;
      Decompressor& operator=(Decompressor const&) = delete;
      ~Decompressor() { jpeg_destroy_decompress(&state); }

      /// `calls` must own nothing, since a failure jumps out of it.
      template <class Calls>
      [[gnu::noinline]] void guarded(Calls calls) {
        if (setjmp(failure_) == 0) return calls();  // NOLINT(cert-err52-cpp): an exception cannot pass through C
        std::array<char, JMSG_LENGTH_MAX> message{};
        errors_.format_message(reinterpret_cast<j_common_ptr>(&state), message.data());
        throw Error("{}", message.data());
      }

      void read_header(Bytes stream, bool has_image) {
        guarded([&] {
          jpeg_mem_src(&state, reinterpret_cast<unsigned char const*>(stream.data()), stream.size());
          jpeg_read_header(&state, has_image ? TRUE : FALSE);
        });
      }

      jpeg_decompress_struct state{};

     private:
      [[noreturn]] static void fail(j_common_ptr common) {
        std::longjmp(static_cast<Decompressor*>(common->client_data)->failure_, 1);  // NOLINT(cert-err52-cpp): as above
      }

      jpeg_error_mgr errors_{};
      std::jmp_buf failure_{};
    };

    void check_frame(jpeg_decompress_struct const& state, StoredForm const& form, Index2 needed, bool is_ycbcr,
                     bool is_strip) {
      if (std::cmp_less(state.image_width, needed.x) || std::cmp_greater(state.image_width, form.pieces.tile_width) ||
          std::cmp_less(state.image_height, needed.y) ||
          (!is_strip && std::cmp_greater(state.image_height, form.pieces.tile_height)) ||
          state.num_components != form.piece_channels || state.data_precision != 8) {
        throw Error("its JPEG data has {} x {} pixels and {} channels of {} bits, which is not what its tags say",
                    state.image_width, state.image_height, state.num_components, state.data_precision);
      }
      auto const is_coarser = [&](jpeg_component_info const& component) {
        return component.h_samp_factor != state.comp_info->h_samp_factor ||
               component.v_samp_factor != state.comp_info->v_samp_factor;
      };
      if (!is_ycbcr && std::any_of(state.comp_info, state.comp_info + state.num_components, is_coarser)) {
        throw Error("its JPEG data is subsampled, as only YCbCr can be, but its tags name other colours");
      }
    }
  }  // namespace

  std::optional<Bytes> jpeg_body(Bytes stream) {
    auto const is_marker = [](Bytes pair, unsigned code) {
      return pair[0] == std::byte{0xff} && pair[1] == static_cast<std::byte>(code);
    };
    while (!stream.empty() && stream.back() == std::byte{0}) stream = stream.first(stream.size() - 1);
    if (stream.size() < 4 || !is_marker(stream, 0xd8) || !is_marker(stream.last(2), JPEG_EOI)) return std::nullopt;
    return stream.subspan(2, stream.size() - 4);
  }

  void decode_jpeg(Bytes tables, std::vector<std::byte> stream, StoredForm const& form, Index2 needed, bool is_ycbcr,
                   bool is_strip, std::byte* to, std::size_t row_bytes) {
    // Without an end marker, the padding would pass for data.
    if (jpeg_body(stream)) stream.resize(stream.size() + jpeg_padding_bytes);
    Decompressor decompressor;
    auto& state = decompressor.state;
    if (!tables.empty()) decompressor.read_header(tables, false);
    decompressor.read_header(stream, true);
    check_frame(state, form, needed, is_ycbcr, is_strip);
    // The TIFF's tag says what the colours are. libjpeg would guess, and take Aperio's RGB for YCbCr.
    state.jpeg_color_space = is_ycbcr ? JCS_YCbCr : JCS_UNKNOWN;
    state.out_color_space = is_ycbcr ? JCS_RGB : JCS_UNKNOWN;
    std::vector<JSAMPROW> rows(min<std::size_t>(state.image_height, form.pieces.tile_height));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = reinterpret_cast<JSAMPROW>(to + row * row_bytes);
    }
    decompressor.guarded([&] {
      jpeg_start_decompress(&state);
      while (state.output_scanline < rows.size()) {
        jpeg_read_scanlines(&state, &rows[state.output_scanline], rows.size() - state.output_scanline);
      }
      if (state.output_scanline == state.output_height) jpeg_finish_decompress(&state);
    });
  }
}  // namespace sluice::slide
