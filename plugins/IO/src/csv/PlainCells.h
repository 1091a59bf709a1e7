#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Reading the short numbers that fill most files, eight bytes at a time and with no branch on their lengths or signs.
namespace sluice::io::plain {
  static_assert(std::endian::native == std::endian::little);

  inline constexpr std::size_t word_bytes = sizeof(std::uint64_t);
  inline constexpr std::size_t window_bytes = 48;
  /// What must be readable from the start of a window, for a word that starts in it.
  inline constexpr std::ptrdiff_t reach_bytes = window_bytes + word_bytes;

  /// A bit for each byte of the window at `at` that is the separator, or else needs a closer look: line ends, blanks,
  /// quotes and all that is not ASCII.
  inline std::uint64_t find_stops(char const* at, char separator) {
    std::uint64_t stops = 0;
#ifdef __SSE2__
    for (std::size_t start = 0; start < window_bytes; start += sizeof(__m128i)) {
      auto const bytes = _mm_loadu_si128(reinterpret_cast<__m128i const*>(at + start));
      auto const found =
          _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator)), _mm_cmplt_epi8(bytes, _mm_set1_epi8('+')));
      stops |= static_cast<std::uint64_t>(static_cast<unsigned>(_mm_movemask_epi8(found))) << start;
    }
#else
    for (std::size_t i = 0; i < window_bytes; ++i) {
      stops |= static_cast<std::uint64_t>(at[i] == separator || static_cast<signed char>(at[i]) < '+') << i;
    }
#endif
    return stops;
  }

  constexpr bool fits_word(std::size_t size) { return size - 1 < word_bytes; }

  /// The `size` bytes at `at`, each XORed with `flip`, at the upper end of a word of zeros.
  inline std::uint64_t word_at(char const* at, std::size_t size, char flip = 0) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, word_bytes);
    return (word ^ (0x0101010101010101U * static_cast<std::uint64_t>(flip))) << (8 * (word_bytes - size));
  }

  /// The top bit of each byte that is above 9. None may be above 127.
  constexpr std::uint64_t non_digits(std::uint64_t word) { return (word + 0x7676767676767676U) & 0x8080808080808080U; }

  /// The number that eight digits spell, by joining neighbours three times.
  constexpr std::uint32_t value_of(std::uint64_t word) {
    word = (word * (10 * 0x100 + 1) >> 8U) & 0x00FF00FF00FF00FFU;
    word = (word * (100 * 0x10000 + 1) >> 16U) & 0x0000FFFF0000FFFFU;
    return static_cast<std::uint32_t>(word * (10000 * 0x100000000U + 1) >> 32U);
  }

  /// Reads a field without stops as a whole number whose size is at most `limits[is_negative]`.
  inline bool read_whole(char const* at, char const* end, std::array<std::uint32_t, 2> const& limits,
                         std::int64_t& value) {
    auto const negative = static_cast<std::size_t>(*at == '-');
    auto const size = static_cast<std::size_t>(end - at) - negative;
    if (!fits_word(size)) return false;
    auto const word = word_at(at + negative, size, '0');
    auto const magnitude = value_of(word);
    value = static_cast<std::int64_t>((magnitude ^ (0 - negative)) + negative);
    return non_digits(word) == 0 && magnitude <= limits[negative];
  }

  /// Reads fields without stops as floats. It takes a decimal mark only in a form of number that the general reader
  /// has taken before, so that one checks each form and notes its kind of mark.
  class FloatReader {
   public:
    template <std::floating_point T>
    [[gnu::always_inline]] bool read(char const* at, char const* end, T& value) const {
      // By sign and by the byte of the mark. Both operands are exact, so the quotient is rounded once.
      static constexpr std::array<std::array<T, word_bytes>, 2> divisors{
          {{1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1}, {-1e7, -1e6, -1e5, -1e4, -1e3, -1e2, -1e1, -1}}};
      auto const negative = static_cast<std::size_t>(*at == '-');
      at += negative;
      auto const size = static_cast<std::size_t>(end - at);
      if (!fits_word(size)) return false;
      auto word = word_at(at, size, '0');
      auto place = word_bytes - 1;
      if (auto const others = non_digits(word); others != 0) {
        place = static_cast<std::size_t>(std::countr_zero(others)) / 8;
        if ((others & (others - 1)) != 0 || at[size + place - word_bytes] != marks_[form(at, size, place)]) return false;
        auto const before_mark = (others >> 7U) - 1;
        word = ((word & before_mark) << 8U) | (word & (0 - (others << 1U)));
      }
      value = static_cast<T>(static_cast<std::int32_t>(value_of(word))) / divisors[negative][place];
      return true;
    }

    /// After the general reader has taken this field without stops as a number.
    void learn(char const* at, char const* end) {
      at += *at == '-' ? 1 : 0;
      auto const size = static_cast<std::size_t>(end - at);
      auto const others = fits_word(size) ? non_digits(word_at(at, size, '0')) : 0;
      if (!std::has_single_bit(others)) return;
      auto const place = static_cast<std::size_t>(std::countr_zero(others)) / 8;
      if (auto const mark = at[size + place - word_bytes]; mark == '.' || mark == ',') marks_[form(at, size, place)] = mark;
    }

   private:
    /// A leading zero counts, since the mark of 0.123 cannot set off thousands.
    static std::size_t form(char const* digits, std::size_t size, std::size_t place) {
      return ((size - 1) * word_bytes + place) * 2 + (*digits == '0' ? 1 : 0);
    }

    std::array<char, word_bytes * word_bytes * 2> marks_{};
  };
}  // namespace sluice::io::plain
