#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

// Reading the short numbers that fill most files, each as one word of eight bytes. Nothing here branches, so that the
// compiler can turn a loop over cells into vector code. Each `read` returns whether the cell needs the general reader.
namespace sluice::io::plain {
  static_assert(std::endian::native == std::endian::little);

  struct Cell {
    std::uint64_t bytes;     ///< The eight that follow any minus sign, and perhaps a leading zero.
    std::uint64_t size;      ///< Without those.
    std::uint64_t negative;  ///< 0 or 1.

    /// Not 0 unless it has from 1 to 8 bytes.
    std::uint64_t misfit() const { return (size - 1) >> 3U; }
    std::uint64_t unused_bits() const { return (0 - 8 * size) & 63U; }

    /// The values of its digits, at the upper end of a word of zeros.
    std::uint64_t digits() const { return (bytes ^ 0x3030303030303030U) << unused_bits(); }
  };

  /// The decimal marks that need not be noted again.
  struct KnownMarks {
    char mark;
    bool ambiguous;  ///< As in 1.234.
    bool other;
  };

  /// The lowest bit of each byte that is above 9, and perhaps of bytes after one that is not ASCII.
  constexpr std::uint64_t non_digits(std::uint64_t word) {
    return (((word + 0x7676767676767676U) | word) >> 7U) & 0x0101010101010101U;
  }

  /// The number that eight digits spell, by joining neighbours.
  constexpr std::int32_t value_of(std::uint64_t digits) {
    auto const of_four = [](std::uint32_t word) {
      word = (word * (10 * 0x100 + 1) >> 8U) & 0x00FF00FFU;
      return word * (100 * 0x10000 + 1) >> 16U;
    };
    return static_cast<std::int32_t>(of_four(static_cast<std::uint32_t>(digits)) * 10000 +
                                     of_four(static_cast<std::uint32_t>(digits >> 32U)));
  }

  constexpr std::int32_t with_sign(std::int32_t magnitude, Cell cell) {
    auto const negative = static_cast<std::int32_t>(cell.negative);
    return (magnitude ^ -negative) + negative;
  }

  /// All bits if `word` has one, and else none. A comparison would tempt the compiler to branch.
  constexpr std::uint64_t all_if(std::uint64_t word) { return 0 - ((word | (0 - word)) >> 63U); }

  template <std::integral T>
  bool read(Cell cell, KnownMarks /*marks*/, T& value) {
    auto const whole = with_sign(value_of(cell.digits()), cell);
    value = static_cast<T>(whole);
    auto faults = non_digits(cell.digits()) | cell.misfit() | (std::is_signed_v<T> ? 0 : cell.negative);
    if constexpr (sizeof(T) < sizeof whole) faults |= static_cast<std::uint32_t>(value ^ whole);
    return faults != 0;
  }

  template <std::floating_point T>
  bool read(Cell cell, KnownMarks marks, T& value) {
    constexpr std::uint64_t last_byte = std::uint64_t{1} << 56U;
    constexpr std::uint64_t before_three_digits = std::uint64_t{1} << 32U;
    auto const word = cell.digits();
    auto const mark = non_digits(word);
    auto const has_mark = all_if(mark);
    auto const mark_byte = (mark << 8U) - mark;
    auto const first = (cell.bytes ^ '0') & 0xFFU;
    auto const before_mark = (mark - 1) & has_mark;
    auto const digits = ((word & before_mark) << 8U) | (word & ~(before_mark | mark_byte));
    // Seven digits and a power of ten are both exact, so the value is rounded once.
    value =
        static_cast<T>(value_of(digits)) / static_cast<T>(with_sign(value_of(mark | (last_byte & ~has_mark)), cell));

    auto const expected = 0x0101010101010101U * static_cast<std::uint64_t>(marks.mark ^ '0');
    auto const is_ambiguous =
        all_if(mark & before_three_digits) & all_if(cell.unused_bits()) & all_if(first) & ~all_if(non_digits(first));
    auto const is_known = (is_ambiguous & all_if(marks.ambiguous)) | (~is_ambiguous & all_if(marks.other));
    auto const is_misplaced = mark & ((mark - 1) | last_byte);
    return (cell.misfit() | is_misplaced | ((word ^ expected) & mark_byte) | (mark & ~is_known)) != 0;
  }
}  // namespace sluice::io::plain
