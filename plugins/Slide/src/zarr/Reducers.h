#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "plugins/Slide/src/Mean.h"
#include "plugins/Slide/src/zarr/ZarrArray.h"

// Each makes the planar chunks of a smaller level, on one thread. `make` gives nothing where the larger has no chunk.

namespace sluice::slide {
  template <class T>
  void halve_pairs(T* __restrict to, T const* upper, T const* lower, std::int64_t pairs) {
    for (std::int64_t x = 0; x < pairs; ++x) {
      to[x] = mean_of<T>(SumOf<T>{upper[2 * x]} + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1], 4);
    }
  }

  /// The same for the usual type, in a form that needs no shuffles.
  void halve_pairs(std::uint8_t* to, std::uint8_t const* upper, std::uint8_t const* lower, std::int64_t pairs);

  /// Takes the means of 2 x 2 pixels.
  template <class T>
  class Halver {
   public:
    Halver(ZarrArray const& larger, Tiling const& /*smaller*/)
        : larger_(larger),
          cells_(larger.form().piece_bytes() / sizeof(T)),
          four_(std::make_unique_for_overwrite<T[]>(4 * cells_)),
          made_(cells_) {}

    std::span<std::byte const> make(PieceId const& chunk) {
      if (!load(chunk)) return {};
      auto const& pieces = larger_.form().pieces;
      std::int64_t const side_x = pieces.tile_width;
      std::int64_t const side_y = pieces.tile_height;
      auto const width = min(2 * side_x, pieces.width - 2 * chunk.column * side_x);
      auto const height = min(2 * side_y, pieces.height - 2 * chunk.row * side_y);
      if (width < 2 * side_x || height < 2 * side_y) std::ranges::fill(made_, T{});
      for (Index channel = 0; channel < larger_.form().piece_channels; ++channel) {
        for (std::int64_t y = 0; y < height; y += 2) {
          halve_row(&made_[(channel * side_y + y / 2) * side_x], row(channel, y), row(channel, min(y + 1, height - 1)),
                    width);
        }
      }
      return std::as_bytes(std::span(made_));
    }

   private:
    /// The rows go on in the next chunk. With an odd side, a pair of pixels lies in both.
    void halve_row(T* to, T const* upper, T const* lower, std::int64_t width) const {
      std::int64_t const side = larger_.form().pieces.tile_width;
      auto const place = [&](std::int64_t x) { return x < side ? x : x - side + cells_; };
      auto const halve_one = [&](std::int64_t x) {
        auto const left = place(2 * x);
        auto const right = place(min(2 * x + 1, width - 1));
        to[x] = mean_of<T>(SumOf<T>{upper[left]} + upper[right] + lower[left] + lower[right], 4);
      };
      halve_pairs(to, upper, lower, min(side, width) / 2);
      auto const second = divide_up<std::int64_t>(side, 2);
      if (width / 2 > second)
        halve_pairs(to + second, upper + place(2 * second), lower + place(2 * second), width / 2 - second);
      if (side % 2 != 0 && width > side) halve_one(side / 2);
      if (width % 2 != 0) halve_one(width / 2);
    }

    /// Returns whether any of the four exists.
    bool load(PieceId const& chunk) {
      auto const& pieces = larger_.form().pieces;
      auto const part = [&](int i) {
        return PieceId{chunk.time, chunk.plane, chunk.group, 2 * chunk.row + i / 2, 2 * chunk.column + i % 2};
      };
      auto const is_inside = [&](int i) { return part(i).row < pieces.rows() && part(i).column < pieces.columns(); };
      if (std::ranges::none_of(std::array{0, 1, 2, 3}, [&](int i) { return is_inside(i) && larger_.has(part(i)); }))
        return false;
      for (int i = 0; i < 4; ++i) {
        if (is_inside(i)) larger_.decode(part(i), std::as_writable_bytes(std::span(&four_[i * cells_], cells_)));
      }
      return true;
    }

    /// In the left of two chunks.
    T const* row(Index channel, std::int64_t y) const {
      std::int64_t const side_y = larger_.form().pieces.tile_height;
      return &four_[y / side_y * 2 * cells_ + (channel * side_y + y % side_y) * larger_.form().pieces.tile_width];
    }

    ZarrArray const& larger_;
    std::size_t cells_;
    std::unique_ptr<T[]> four_;
    std::vector<T> made_;
  };

  /// Takes the first pixel of each block, for blocks of any size.
  class Sampler {
   public:
    Sampler(ZarrArray const& larger, Tiling const& smaller);

    std::span<std::byte const> make(PieceId const& chunk);

   private:
    /// Pixels in a row of the chunk that is made, which all come from one chunk.
    struct Run {
      std::int64_t chunk;
      Index first;
      std::vector<Index> sources;
    };

    static std::vector<Run> runs_along(std::int64_t chunk, Index side, double factor, std::int64_t length,
                                       std::int64_t larger_length);

    template <class Cell>
    void copy(Run const& rows, Run const& columns);

    ZarrArray const& larger_;
    Tiling smaller_;
    std::vector<std::byte> source_;
    std::vector<std::byte> made_;
  };
}  // namespace sluice::slide
