#include "plugins/Slide/src/zarr/Reducers.h"

#include "plugins/Slide/src/Vectorised.h"

namespace sluice::slide {
  namespace {
    [[gnu::always_inline]] inline void halve_bytes(std::uint8_t* __restrict to, std::uint8_t const* upper,
                                                   std::uint8_t const* lower, std::int64_t pairs) {
      auto const sum = [](std::uint8_t const* pair) {
        std::uint16_t both = 0;
        std::memcpy(&both, pair, sizeof both);
        return static_cast<std::uint16_t>((both & 255U) + (both >> 8U));
      };
      for (std::int64_t x = 0; x < pairs; ++x) {
        to[x] =
            static_cast<std::uint8_t>(static_cast<std::uint16_t>(sum(upper + 2 * x) + sum(lower + 2 * x) + 2) >> 2U);
      }
    }
  }  // namespace

  void halve_pairs(std::uint8_t* to, std::uint8_t const* upper, std::uint8_t const* lower, std::int64_t pairs) {
    vectorised<halve_bytes>(to, upper, lower, pairs);
  }

  Sampler::Sampler(ZarrArray const& larger, Tiling const& smaller)
      : larger_(larger), smaller_(smaller), source_(larger.form().piece_bytes()), made_(source_.size()) {}

  std::vector<Sampler::Run> Sampler::runs_along(std::int64_t chunk, Index side, double factor, std::int64_t length,
                                                std::int64_t larger_length) {
    // A factor is a ratio of two scales, which may fall just short of a whole number.
    constexpr double rounding = 1e-3;
    std::vector<Run> runs;
    for (Index at = 0; at < min<std::int64_t>(side, length - chunk * side); ++at) {
      auto const source = min(saturating_cast<std::int64_t>(static_cast<double>(chunk * side + at) * factor + rounding),
                              larger_length - 1);
      if (runs.empty() || runs.back().chunk != source / side) runs.push_back({source / side, at, {}});
      runs.back().sources.push_back(static_cast<Index>(source % side));
    }
    return runs;
  }

  template <class Cell>
  void Sampler::copy(Run const& rows, Run const& columns) {
    auto const strides = larger_.form().strides(false);
    for (Index channel = 0; channel < larger_.form().piece_channels; ++channel) {
      for (Index row = 0; row < std::ssize(rows.sources); ++row) {
        auto const* const from = &source_[sizeof(Cell) * strides.place(channel, rows.sources[row], 0)];
        auto* to = &made_[sizeof(Cell) * strides.place(channel, rows.first + row, columns.first)];
        for (auto const x : columns.sources)
          std::memcpy(std::exchange(to, to + sizeof(Cell)), from + sizeof(Cell) * x, sizeof(Cell));
      }
    }
  }

  std::span<std::byte const> Sampler::make(PieceId const& chunk) {
    auto const& large = larger_.form().pieces;
    auto const all_columns =
        runs_along(chunk.column, large.tile_width, smaller_.step_x() / large.step_x(), smaller_.width, large.width);
    auto const cell = size_of(larger_.form().type);
    auto const copy = cell == 1   ? &Sampler::copy<std::uint8_t>
                      : cell == 2 ? &Sampler::copy<std::uint16_t>
                      : cell == 4 ? &Sampler::copy<std::uint32_t>
                                  : &Sampler::copy<std::uint64_t>;
    bool has_any = false;
    for (auto const& rows :
         runs_along(chunk.row, large.tile_height, smaller_.step_y() / large.step_y(), smaller_.height, large.height)) {
      for (auto const& columns : all_columns) {
        PieceId const source{chunk.time, chunk.plane, chunk.group, rows.chunk, columns.chunk};
        if (!larger_.has(source)) continue;
        if (!std::exchange(has_any, true)) std::ranges::fill(made_, std::byte{0});
        larger_.decode(source, source_);
        (this->*copy)(rows, columns);
      }
    }
    return has_any ? std::span(made_) : std::span<std::byte>();
  }
}  // namespace sluice::slide
