#include "plugins/Slide/src/tiff/TiffImage.h"

#include <algorithm>

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/jpeg/Jpeg.h"
#include "plugins/Slide/src/jpeg/Jpeg2000.h"
#include "plugins/Slide/src/jpeg/JpegScan.h"
#include "plugins/Slide/src/tiff/HandlePool.h"
#include "plugins/Slide/src/tiff/Samples.h"

namespace sluice::slide {
  namespace {
    std::span<std::byte const> jpeg_tables(TiffHandle const& handle) {
      std::uint32_t bytes = 0;
      std::byte const* start = nullptr;
      if (TIFFGetField(handle.get(), TIFFTAG_JPEGTABLES, &bytes, &start) != 1) return {};
      return {start, bytes};
    }

    class TiffImage final : public StoredImage {
     public:
      TiffImage(TiffLevel level, bool renders) : pages_(std::move(level.pages)), no_data_(level.no_data) {
        for (auto& page : pages_) page.is_rendered = renders;
        auto const& first = pages_.front();
        form_ = first.form();
        coding_ = first.coding();
        for (auto const& page : pages_) {
          auto const own = page.form();
          if (page.coding() != coding_ || page.file != first.file) coding_ = Coding::other;
          if (own.pieces != form_.pieces || own.type != form_.type || own.channels != form_.channels ||
              own.piece_channels != form_.piece_channels) {
            throw Error(
                "the pages of one level differ in their size, their tiles or their samples, which is not supported");
          }
        }
        page_grid_ = std::exchange(form_.pieces, level.image);
        form_.pieces.tile_width = page_grid_.tile_width;
        form_.pieces.tile_height = page_grid_.tile_height;
        groups_in_page_ = form_.groups();
        pages_in_plane_ = static_cast<Index>(pages_.size()) / level.image.planes / level.image.times;
        form_.channels =
            static_cast<Index>(min<std::int64_t>(std::int64_t{form_.channels} * pages_in_plane_, max_index));
        form_.check(first.is_tiled ? "tile" : "strip");
        traits_ = std::move(level.traits);
        traits_.channels.resize(form_.channels);
      }

      void decode(PieceId const& piece, std::span<std::byte> to) const override {
        auto const& page = page_of(piece);
        try {
          handles_.on_page(page, [&](TiffHandle& handle) { decode(handle, page, piece, to); });
        } catch (Error const& error) {
          throw Error("{}: the {} at x = {}, y = {}{}: {}", page.file->path.string(), page.is_tiled ? "tile" : "strip",
                      piece.column * page.piece_width, piece.row * page.piece_height,
                      pages_.size() * groups_in_page_ == 1
                          ? ""
                          : fmt::format(", channel {}, z = {}, t = {}", piece.group * form_.piece_channels, piece.plane,
                                        piece.time),
                      error.what());
        }
      }

      bool decode_in_place(PieceId const& piece, std::byte* to, std::size_t row_bytes) const override {
        if (coding_ != Coding::plain_jpeg && coding_ != Coding::ycbcr_jpeg) return false;
        bool is_done = false;
        if_sound(piece, [&](TiffHandle& handle, Stored const& stored) {
          decode_jpeg(jpeg_tables(handle), read(handle, stored), form_,
                      {form_.pieces.tile_width, form_.pieces.tile_height}, coding_ == Coding::ycbcr_jpeg, false, to,
                      row_bytes);
          is_done = true;
        });
        return is_done;
      }

      bool has(PieceId const& piece) const override {
        bool is_there = false;
        handles_.on_page(page_of(piece), [&](TiffHandle& handle) { is_there = find(handle, piece).has_value(); });
        return is_there;
      }

      Coding coding() const override { return coding_; }
      std::filesystem::path defining_file() const override { return pages_.front().file->path; }

      std::optional<std::uint64_t> raw_offset(PieceId const& piece) const override {
        std::optional<std::uint64_t> offset;
        if_sound(piece, [&](TiffHandle&, Stored const& stored) {
          if (stored.bytes >= form_.piece_bytes()) offset = stored.offset;
        });
        return offset;
      }

      std::vector<std::byte> jpeg_stream(PieceId const& piece) const override {
        std::vector<std::byte> stream;
        if_sound(piece, [&](TiffHandle& handle, Stored const& stored) {
          stream = as_one_whole_scan(jpeg_tables(handle), read(handle, stored));
        });
        return stream;
      }

     private:
      struct Stored {
        std::uint32_t number;
        std::uint64_t offset;
        std::uint64_t bytes;
      };

      TiffPage const& page_of(PieceId const& piece) const {
        return pages_[(piece.time * form_.pieces.planes + piece.plane) * pages_in_plane_ +
                      piece.group / groups_in_page_];
      }

      /// None if the file leaves it out.
      std::optional<Stored> find(TiffHandle& handle, PieceId const& piece) const {
        auto const& page = page_of(piece);
        auto const number = static_cast<std::uint32_t>(
            ((page.first_sample + piece.group % groups_in_page_) * page_grid_.rows() + piece.row) *
                page_grid_.columns() +
            piece.column);
        std::array<int, 2> failures{};
        auto const bytes = TIFFGetStrileByteCountWithErr(handle.get(), number, &failures[0]);
        auto const offset = TIFFGetStrileOffsetWithErr(handle.get(), number, &failures[1]);
        handle.check(failures == std::array{0, 0});
        if (bytes == 0 || offset == 0) return std::nullopt;
        auto const file_bytes = page.file->bytes - page.shift;
        if (offset > file_bytes || bytes > file_bytes - offset)
          throw Error("it lies past the end of the file, which is cut short");
        if (bytes > 2 * most_piece_bytes) throw Error("it is past the limit of 1 GiB");
        return Stored{number, offset + page.shift, bytes};
      }

      static std::vector<std::byte> read(TiffHandle const& handle, Stored const& stored) {
        std::vector<std::byte> bytes;
        bytes.reserve(stored.bytes + jpeg_padding_bytes);
        bytes.resize(stored.bytes);
        handle.read(stored.offset, bytes);
        return bytes;
      }

      template <class Work>
      void if_sound(PieceId const& piece, Work work) const {
        try {
          handles_.on_page(page_of(piece), [&](TiffHandle& handle) {
            if (auto const stored = find(handle, piece)) work(handle, *stored);
          });
        } catch (Error const&) {  // NOLINT(bugprone-empty-catch): `decode` meets it again, and reports it
        }
      }

      /// A scanner leaves out bare glass. That is white in a photograph, and dark in a channel of fluorescence.
      void fill_background(TiffPage const& page, PieceId const& piece, std::span<std::byte> to) const {
        auto const white = white_level(&traits_, form_.type);
        visit_pixel_type(form_.type, [&]<class T>(std::type_identity<T>) {
          std::vector<T> pixel(form_.piece_channels);
          for (Index channel = 0; channel < form_.piece_channels; ++channel) {
            auto const sample = piece.group % groups_in_page_ + channel;
            auto const value = no_data_.value_or((page.is_rgb() && sample < 3) || page.inverts() ? white : 0);
            if constexpr (std::integral<T>) {
              pixel[channel] = saturating_cast<T>(value);
            } else {
              pixel[channel] = static_cast<T>(value);
            }
          }
          repeat_into(to, std::as_bytes(std::span(pixel)));
        });
      }

      void decode(TiffHandle& handle, TiffPage const& page, PieceId const& piece, std::span<std::byte> to) const {
        auto const& pieces = form_.pieces;
        auto const stored = find(handle, piece);
        if (!stored) return fill_background(page, piece, to);
        Index2 const inside{
            static_cast<Index>(min<std::int64_t>(pieces.tile_width, pieces.width - piece.column * pieces.tile_width)),
            static_cast<Index>(min<std::int64_t>(pieces.tile_height, pieces.height - piece.row * pieces.tile_height))};
        bool const is_ycbcr = page.compression == aperio_ycbcr_compression || page.photometric == PHOTOMETRIC_YCBCR;
        if (page.is_jpeg_2000()) {
          decode_jpeg_2000(read(handle, *stored), form_, inside, is_ycbcr, to);
        } else if (page.compression == COMPRESSION_JPEG) {
          decode_jpeg(jpeg_tables(handle), read(handle, *stored), form_, inside, is_ycbcr, !page.is_tiled, to.data(),
                      to.size() / pieces.tile_height);
        } else {
          read_samples(handle, page, *stored, page.is_tiled ? pieces.tile_height : inside.y, to);
        }
        if (page.inverts() && piece.group % groups_in_page_ == 0) invert_grey(page, to);
      }

      static void read_samples(TiffHandle& handle, TiffPage const& page, Stored const& stored, Index rows,
                               std::span<std::byte> to) {
        auto const size = static_cast<tmsize_t>(stored_row_bytes(page) * rows);
        // libtiff would take the bytes of whatever follows.
        if (page.compression == COMPRESSION_NONE && std::cmp_less(stored.bytes, size)) {
          throw Error("it has fewer bytes than its pixels need");
        }
        std::vector<std::byte> unconverted(page.needs_conversion() ? size : 0);
        auto* const samples = unconverted.empty() ? to.data() : unconverted.data();
        // libtiff would keep its own buffer for as long as the handle lives.
        if (page.shift > 0 || page.compression != COMPRESSION_NONE) {
          auto bytes = read(handle, stored);
          handle.check(
              TIFFReadFromUserBuffer(handle.get(), stored.number, bytes.data(), std::ssize(bytes), samples, size) == 1);
        } else {
          auto const decode = page.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
          handle.check(decode(handle.get(), stored.number, samples, size) == size);
        }
        if (page.own_predictor > PREDICTOR_NONE)
          undo_predictor(page, TIFFIsByteSwapped(handle.get()) != 0, rows, samples);
        if (!unconverted.empty()) convert_samples(handle, page, rows, samples, to.data());
      }

      std::vector<TiffPage> pages_;
      std::optional<double> no_data_;
      Tiling page_grid_;
      Coding coding_ = Coding::other;
      Index groups_in_page_ = 1;
      Index pages_in_plane_ = 1;
      mutable HandlePool handles_;
    };
  }  // namespace

  std::unique_ptr<StoredImage> open_tiff_level(TiffLevel level, bool renders) {
    return std::make_unique<TiffImage>(std::move(level), renders);
  }
}  // namespace sluice::slide
