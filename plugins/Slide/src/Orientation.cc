#include "plugins/Slide/src/Orientation.h"

#include <utility>

namespace sluice::slide {
  namespace {
    /// The stored axes are swapped first, and the new ones then run backwards.
    struct Turn {
      bool swaps;
      bool reverses_x;
      bool reverses_y;
    };

    class TurnedImage final : public StoredImage {
     public:
      TurnedImage(std::unique_ptr<StoredImage> stored, Turn turn) : stored_(std::move(stored)), turn_(turn) {
        form_ = stored_->form();
        traits_ = stored_->traits();
        auto& pieces = form_.pieces;
        if (turn.swaps) {
          std::swap(pieces.width, pieces.height);
          std::swap(pieces.tile_width, pieces.tile_height);
          std::swap(pieces.pixel_size.x, pieces.pixel_size.y);
          std::swap(pieces.placement.x, pieces.placement.y);
        }
        // The padding of the last piece comes first.
        if (turn.reverses_x) form_.margin.x = static_cast<Index>(pieces.columns() * pieces.tile_width - pieces.width);
        if (turn.reverses_y) form_.margin.y = static_cast<Index>(pieces.rows() * pieces.tile_height - pieces.height);
      }

      std::filesystem::path defining_file() const override { return stored_->defining_file(); }
      bool has(PieceId const& piece) const override { return stored_->has(as_stored(piece)); }

      void decode(PieceId const& piece, std::span<std::byte> to) const override {
        std::vector<std::byte> stored(to.size());
        stored_->decode(as_stored(piece), stored);
        Index2 const side{form_.pieces.tile_width, form_.pieces.tile_height};
        auto from = stored_->form().strides(form_.is_interleaved);
        if (turn_.swaps) std::swap(from.x, from.y);
        auto const corner = from.place(0, turn_.reverses_y ? side.y - 1 : 0, turn_.reverses_x ? side.x - 1 : 0);
        if (turn_.reverses_x) from.x = -from.x;
        if (turn_.reverses_y) from.y = -from.y;
        auto const cell = size_of(form_.type);
        copy_pixels(to.data(), form_.strides(form_.is_interleaved), stored.data() + cell * corner, from,
                    form_.piece_channels, side, cell);
      }

     private:
      PieceId as_stored(PieceId piece) const {
        if (turn_.reverses_x) piece.column = form_.pieces.columns() - 1 - piece.column;
        if (turn_.reverses_y) piece.row = form_.pieces.rows() - 1 - piece.row;
        if (turn_.swaps) std::swap(piece.column, piece.row);
        return piece;
      }

      std::unique_ptr<StoredImage> stored_;
      Turn turn_;
    };
  }  // namespace

  std::unique_ptr<StoredImage> upright(std::unique_ptr<StoredImage> stored, int orientation) {
    if (orientation < 2 || orientation > 8) return stored;
    auto const corner = (orientation - 1) % 4;  // Of the first pixel, clockwise from the top left.
    return std::make_unique<TurnedImage>(std::move(stored),
                                         Turn{orientation > 4, corner == 1 || corner == 2, corner >= 2});
  }
}  // namespace sluice::slide
