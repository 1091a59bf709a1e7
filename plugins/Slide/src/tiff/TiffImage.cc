#include "plugins/Slide/src/tiff/TiffImage.h"

#include <algorithm>
#include <mutex>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/tiff/Jpeg2000.h"
#include "plugins/Slide/src/tiff/Samples.h"
#include "plugins/Slide/src/tiff/WholeJpeg.h"

namespace sluice::slide {
  namespace {
    class TiffImage final : public StoredImage {
     public:
      TiffImage(std::filesystem::path path, TiffLevel level)
          : path_(std::move(path)), level_(std::move(level)), file_bytes_(std::filesystem::file_size(path_)) {
        auto const& first = level_.pages.front();
        form_ = first.form();
        coding_ = first.coding();
        for (auto const& page : level_.pages) {
          auto const own = page.form();
          if (page.coding() != coding_) coding_ = Coding::other;
          if (own.pieces != form_.pieces || own.type != form_.type || own.channels != form_.channels ||
              own.piece_channels != form_.piece_channels) {
            throw Error(
                "the pages of one level differ in their size, their tiles or their samples, which is not supported");
          }
        }
        groups_in_page_ = form_.channels / form_.piece_channels;
        pages_in_plane_ = static_cast<Index>(level_.pages.size()) / level_.planes / level_.times;
        form_.channels =
            static_cast<Index>(min<std::int64_t>(std::int64_t{form_.channels} * pages_in_plane_, max_index));
        form_.pieces.planes = level_.planes;
        form_.pieces.times = level_.times;
        form_.pieces.pixel_size = level_.pixel_size;
        form_.check(first.is_tiled ? "tile" : "strip");
      }

      StoredForm const& form() const override { return form_; }

      void decode(PieceId const& piece, std::span<std::byte> to) const override {
        auto const& page = page_of(piece);
        try {
          with_handle(page, [&](TiffHandle& handle) { decode(handle, page, piece, to); });
        } catch (Error const& error) {
          throw Error("{}: the {} at x = {}, y = {}{}: {}", path_.string(), page.is_tiled ? "tile" : "strip",
                      piece.column * page.piece_width, piece.row * page.piece_height,
                      level_.pages.size() * groups_in_page_ == 1
                          ? ""
                          : fmt::format(", channel {}, z = {}, t = {}", piece.group * form_.piece_channels, piece.plane,
                                        piece.time),
                      error.what());
        }
      }

      Coding coding() const override { return coding_; }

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
          stream = read_whole_jpeg(handle, stored.number, stored.bytes);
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
        return level_
            .pages[(piece.time * level_.planes + piece.plane) * pages_in_plane_ + piece.group / groups_in_page_];
      }

      /// None if the file leaves it out.
      std::optional<Stored> find(TiffHandle const& handle, PieceId const& piece) const {
        auto const& pieces = form_.pieces;
        auto const number = static_cast<std::uint32_t>(
            (piece.group % groups_in_page_ * pieces.rows() + piece.row) * pieces.columns() + piece.column);
        auto const bytes = TIFFGetStrileByteCount(handle.get(), number);
        auto const offset = TIFFGetStrileOffset(handle.get(), number);
        if (bytes == 0 || offset == 0) return std::nullopt;
        if (offset > file_bytes_ || bytes > file_bytes_ - offset)
          throw Error("it lies past the end of the file, which is cut short");
        if (bytes > 2 * most_piece_bytes) throw Error("it is past the limit of 1 GiB");
        return Stored{number, offset, bytes};
      }

      template <class Work>
      void with_handle(TiffPage const& page, Work work) const {
        auto handle = take_handle(page.offset);
        work(*handle);
        // After a failure its decoder may be in any state, and it is dropped.
        std::scoped_lock const lock(mutex_);
        idle_.push_back(std::move(handle));
      }

      template <class Work>
      void if_sound(PieceId const& piece, Work work) const {
        try {
          with_handle(page_of(piece), [&](TiffHandle& handle) {
            if (auto const stored = find(handle, piece)) work(handle, *stored);
          });
        } catch (Error const&) {  // NOLINT(bugprone-empty-catch): `decode` meets it again, and reports it
        }
      }

      /// Going to another page reads all of its tables, so a few handles stay on each.
      std::unique_ptr<TiffHandle> take_handle(std::uint64_t offset) const {
        constexpr std::size_t most_idle = 64;
        std::unique_ptr<TiffHandle> handle;
        {
          std::scoped_lock const lock(mutex_);
          auto found = std::ranges::find(idle_, offset, &TiffHandle::directory);
          if (found == idle_.end() && idle_.size() >= most_idle) found = idle_.begin();
          if (found != idle_.end()) {
            handle = std::move(*found);
            idle_.erase(found);
          }
        }
        if (!handle) handle = std::make_unique<TiffHandle>(path_);
        handle->go_to(offset);
        return handle;
      }

      void decode(TiffHandle& handle, TiffPage const& page, PieceId const& piece, std::span<std::byte> to) const {
        auto const& pieces = form_.pieces;
        auto const stored = find(handle, piece);
        if (!stored) return void(std::ranges::fill(to, std::byte{0}));
        auto const number = stored->number;
        Index2 const inside{
            static_cast<Index>(min<std::int64_t>(pieces.tile_width, pieces.width - piece.column * pieces.tile_width)),
            static_cast<Index>(min<std::int64_t>(pieces.tile_height, pieces.height - piece.row * pieces.tile_height))};
        if (page.is_jpeg_2000()) {
          std::vector<std::byte> coded(stored->bytes);
          auto const read = page.is_tiled ? TIFFReadRawTile : TIFFReadRawStrip;
          handle.check(read(handle.get(), number, coded.data(), std::ssize(coded)) == std::ssize(coded));
          decode_jpeg_2000(coded, form_, inside,
                           page.compression == aperio_ycbcr_compression || page.photometric == PHOTOMETRIC_YCBCR, to);
        } else {
          read_samples(handle, page, number, page.is_tiled ? pieces.tile_height : inside.y, to);
        }
        if (page.photometric == PHOTOMETRIC_MINISWHITE && piece.group % groups_in_page_ == 0) invert_grey(page, to);
      }

      static void read_samples(TiffHandle& handle, TiffPage const& page, std::uint32_t number, Index rows,
                               std::span<std::byte> to) {
        if (page.photometric == PHOTOMETRIC_YCBCR) TIFFSetField(handle.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        auto const size = static_cast<tmsize_t>(stored_row_bytes(page) * rows);
        // libtiff would take the bytes of whatever follows.
        if (page.compression == COMPRESSION_NONE && std::cmp_less(TIFFGetStrileByteCount(handle.get(), number), size)) {
          throw Error("it has fewer bytes than its pixels need");
        }
        std::vector<std::byte> stored(page.needs_conversion() ? size : 0);
        auto const read = page.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        auto* const samples = stored.empty() ? to.data() : stored.data();
        handle.check(read(handle.get(), number, samples, size) == size);
        if (page.own_predictor > PREDICTOR_NONE)
          undo_predictor(page, TIFFIsByteSwapped(handle.get()) != 0, rows, samples);
        if (!stored.empty()) convert_samples(handle, page, rows, stored.data(), to.data());
      }

      std::filesystem::path path_;
      TiffLevel level_;
      std::uint64_t file_bytes_;
      StoredForm form_;
      Coding coding_ = Coding::other;
      Index groups_in_page_ = 1;
      Index pages_in_plane_ = 1;
      mutable std::mutex mutex_;
      mutable std::vector<std::unique_ptr<TiffHandle>> idle_;
    };
  }  // namespace

  std::unique_ptr<StoredImage> open_tiff_level(std::filesystem::path const& path, TiffLevel level) {
    try {
      return std::make_unique<TiffImage>(path, std::move(level));
    } catch (Error const& error) {
      throw Error("{}: {}", path.string(), error.what());
    }
  }
}  // namespace sluice::slide
