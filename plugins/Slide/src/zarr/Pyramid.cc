#include "plugins/Slide/src/zarr/Pyramid.h"

#include <algorithm>

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/Slide/src/Mean.h"

namespace sluice::slide {
  namespace {
    template <class T>
    void halve_row(T* __restrict to, T const* upper, T const* lower, std::int64_t width, bool are_labels) {
      if (are_labels) {
        for (std::int64_t x = 0; 2 * x < width; ++x) to[x] = upper[2 * x];
        return;
      }
      auto const mean = [&](std::int64_t left, std::int64_t right) {
        return mean_of<T>(SumOf<T>{upper[left]} + upper[right] + lower[left] + lower[right], 4);
      };
      for (std::int64_t x = 0; x < width / 2; ++x) to[x] = mean(2 * x, 2 * x + 1);
      if (width % 2 != 0) to[width / 2] = mean(width - 1, width - 1);
    }

    /// Makes one chunk from the two by two under it.
    template <class T>
    class Halver {
     public:
      Halver(ZarrArray const& larger, bool are_labels)
          : larger_(larger),
            are_labels_(are_labels),
            cells_(larger.stored.piece_bytes() / sizeof(T)),
            four_(std::make_unique_for_overwrite<T[]>(4 * cells_)),
            joined_(std::size_t{4} * larger.stored.pieces.tile_width),
            made_(cells_) {}

      void write(ZarrArray const& smaller, PieceId const& chunk) {
        if (!load(chunk)) return;
        auto const& pieces = larger_.stored.pieces;
        std::int64_t const side_x = pieces.tile_width;
        std::int64_t const side_y = pieces.tile_height;
        auto const width = min(2 * side_x, pieces.width - 2 * chunk.column * side_x);
        auto const height = min(2 * side_y, pieces.height - 2 * chunk.row * side_y);
        if (width < 2 * side_x || height < 2 * side_y) std::ranges::fill(made_, T{});
        for (Index channel = 0; channel < larger_.stored.piece_channels; ++channel) {
          for (std::int64_t y = 0; y < height; y += 2) {
            halve_row(&made_[(channel * side_y + y / 2) * side_x], join(channel, y, 0),
                      join(channel, min(y + 1, height - 1), 1), width, are_labels_);
          }
        }
        smaller.write(chunk, std::as_bytes(std::span(made_)));
      }

     private:
      /// Returns whether any of the four exists.
      bool load(PieceId const& chunk) {
        auto const part = [&](int i) {
          return PieceId{chunk.time, chunk.plane, chunk.group, 2 * chunk.row + i / 2, 2 * chunk.column + i % 2};
        };
        if (std::ranges::none_of(std::array{0, 1, 2, 3}, [&](int i) { return larger_.has(part(i)); })) return false;
        auto const& pieces = larger_.stored.pieces;
        for (int i = 0; i < 4; ++i) {
          if (part(i).row >= pieces.rows() || part(i).column >= pieces.columns()) continue;
          larger_.decode(part(i), std::as_writable_bytes(std::span(&four_[i * cells_], cells_)));
        }
        return true;
      }

      /// A row across two chunks, in one of two places. With odd sides, a pair of pixels lies in both.
      T const* join(Index channel, std::int64_t y, std::int64_t place) {
        std::int64_t const side_x = larger_.stored.pieces.tile_width;
        std::int64_t const side_y = larger_.stored.pieces.tile_height;
        auto const* const left = &four_[y / side_y * 2 * cells_ + (channel * side_y + y % side_y) * side_x];
        auto* const row = &joined_[2 * place * side_x];
        std::copy_n(left + cells_, side_x, std::copy_n(left, side_x, row));
        return row;
      }

      ZarrArray const& larger_;
      bool are_labels_;
      std::size_t cells_;
      std::unique_ptr<T[]> four_;
      std::vector<T> joined_;
      std::vector<T> made_;
    };

    template <class T>
    void write_level(ZarrArray const& larger, ZarrArray const& smaller, bool are_labels) {
      auto const& pieces = smaller.stored.pieces;
      auto const groups = divide_up(smaller.stored.channels, smaller.stored.piece_channels);
      auto const count = pieces.columns() * pieces.rows() * pieces.planes * groups * pieces.times;
      parallel_for(count, 1, [&](std::size_t begin, std::size_t end) {
        Halver<T> halver(larger, are_labels);
        for (auto i = begin; i < end; ++i) {
          if (interrupted()) throw Error("the pyramid was not finished");
          auto number = static_cast<std::int64_t>(i);
          auto const take = [&](std::int64_t length) { return std::exchange(number, number / length) % length; };
          PieceId chunk{};
          chunk.column = take(pieces.columns());
          chunk.row = take(pieces.rows());
          chunk.plane = static_cast<Index>(take(pieces.planes));
          chunk.group = static_cast<Index>(take(groups));
          chunk.time = static_cast<Index>(number);
          halver.write(smaller, chunk);
        }
      });
    }
  }  // namespace

  std::vector<ZarrArray> write_pyramid(ZarrArray const& full, bool are_labels) {
    std::vector levels{full};
    while (levels.back().stored.pieces.columns() * levels.back().stored.pieces.rows() > 1) {
      auto smaller = levels.back();
      smaller.folder.replace_filename(std::to_string(levels.size()));
      auto& pieces = smaller.stored.pieces;
      pieces.width = divide_up(pieces.width, 2);
      pieces.height = divide_up(pieces.height, 2);
      visit_pixel_type(full.stored.type,
                       [&]<class T>(std::type_identity<T>) { write_level<T>(levels.back(), smaller, are_labels); });
      levels.push_back(std::move(smaller));
    }
    return levels;
  }
}  // namespace sluice::slide
