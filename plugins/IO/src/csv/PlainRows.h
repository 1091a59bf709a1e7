#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "plugins/IO/src/csv/FieldSteps.h"
#include "plugins/IO/src/csv/PlainCells.h"

namespace sluice::io {
  inline bool may_start_remark(char first, char separator) { return first < '+' || first == separator; }

  /// The quick way through rows that have just the named fields, and no quotes. It finds the fields of some hundred
  /// rows, and then reads them a column at a time. Any cell that is not plain is left to the general reader.
  class PlainRows {
   public:
    /// `text` is that of the block.
    PlainRows(std::span<FieldStep const> steps, char separator, std::string_view text);

    /// Reads the plain rows among the first `bytes` of those at `at` into the columns, from `first_row` on. Returns
    /// how many there are.
    std::size_t read(char const* at, std::size_t bytes, std::size_t first_row, plain::KnownMarks marks);

    // Of the rows just read:

    /// Not 0 if any of its cells is left to read. A key is left wherever it differs from the one above it.
    std::uint32_t cells_left(std::size_t row) const { return left_[row]; }
    bool is_left(std::size_t row, std::size_t field) const { return (left_[row] & bit_of(field)) != 0; }

    /// Also of the row after the last.
    char const* start_of(std::size_t row) const { return text_ + starts_[row * stride_]; }

    std::string_view cell(std::size_t row, std::size_t field) const {
      auto const* const start = &starts_[row * stride_ + field];
      return {text_ + start[0], text_ + start[1] - 1};
    }

    static constexpr std::size_t most_bytes = std::size_t{32} << 10;

   private:
    static constexpr std::size_t most_rows = 256;
    static constexpr std::size_t chunk_bytes = 64;

    /// Fields that share a bit are left together.
    static std::uint32_t bit_of(std::size_t field) { return 1U << (field % 32); }

    void read_rows(std::size_t bytes);
    void read_rows_with_avx2(std::size_t bytes);
    void read_rows_with_avx512(std::size_t bytes);
    std::size_t find_fields(std::size_t bytes);
    std::size_t count_plain_rows(std::size_t fields) const;
    template <bool drops_zero>
    void load_cells(std::size_t field);
    plain::Cell loaded(std::size_t row) const { return {words_[row], sizes_[row] / 2, sizes_[row] % 2}; }
    void compare_keys(std::size_t field);
    void read_texts(std::size_t field, std::string_view* into);
    template <class T>
    void read_numbers(std::size_t field, T* into);

    std::span<FieldStep const> steps_;
    char separator_;
    char const* end_;
    std::string_view line_end_;  ///< That of the block's first line.
    std::size_t stride_;         ///< The fields of a row, with an empty one inside CRLF.

    char const* text_ = nullptr;
    std::size_t first_row_ = 0;
    std::size_t rows_ = 0;
    plain::KnownMarks marks_{};
    std::array<std::uint16_t, most_bytes + chunk_bytes> starts_;  ///< Of each field, from `text_`.
    std::array<std::uint64_t, most_rows> words_;
    std::array<std::uint64_t, most_rows> sizes_;  ///< Doubled, and 1 more with a minus sign.
    std::array<std::uint32_t, most_rows> left_;
  };
}  // namespace sluice::io
