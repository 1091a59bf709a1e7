#include "plugins/IO/src/csv/PlainRows.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "plugins/IO/src/csv/Record.h"

#ifdef __x86_64__
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace sluice::io {
  namespace {
    /// A bit for each of the 64 bytes at `at` that is one of `wanted`.
    std::uint64_t places_of(char const* at, std::same_as<char> auto... wanted) {
      std::uint64_t places = 0;
#ifdef __x86_64__
      for (unsigned start = 0; start < 64; start += sizeof(__m128i)) {
        auto const bytes = _mm_loadu_si128(reinterpret_cast<__m128i const*>(at + start));
        auto const found = _mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)) | ...));
        places |= static_cast<std::uint64_t>(found) << start;
      }
#elif defined(__aarch64__)
      // NEON cannot gather a bit from each byte. So each byte keeps its own bit of eight, and neighbours are added up.
      auto const bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
      auto const found = [&](unsigned start) {
        auto const bytes = vld1q_u8(reinterpret_cast<std::uint8_t const*>(at + start));
        return (vceqq_u8(bytes, vdupq_n_u8(static_cast<std::uint8_t>(wanted))) | ...) & bits;
      };
      auto const quarters = vpaddq_u8(vpaddq_u8(found(0), found(16)), vpaddq_u8(found(32), found(48)));
      places = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(quarters, quarters)), 0);
#else
      for (unsigned i = 0; i < 64; ++i) places |= static_cast<std::uint64_t>(((at[i] == wanted) || ...)) << i;
#endif
      return places;
    }
  }  // namespace

  PlainRows::PlainRows(std::span<FieldStep const> steps, char separator, std::string_view text)
      : steps_(steps), separator_(separator), end_(text.data() + text.size()) {
    auto const* const line_end = find_line_end(&text.front());
    line_end_ = {line_end, skip_line_end(line_end, end_)};
    stride_ = steps.size() + line_end_.size() - 1;
  }

  std::size_t PlainRows::read(char const* at, std::size_t bytes, std::size_t first_row, plain::KnownMarks marks) {
    // A word may be loaded from the end of the last field.
    auto const readable =
        static_cast<std::size_t>(std::max(end_ - at - std::ptrdiff_t{sizeof(std::uint64_t)}, std::ptrdiff_t{0}));
    text_ = at;
    first_row_ = first_row;
    marks_ = marks;
    bytes = std::min({bytes, readable, most_bytes});
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl")) {
      read_rows_with_avx512(bytes);
      return rows_;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
      read_rows_with_avx2(bytes);
      return rows_;
    }
#endif
    read_rows(bytes);
    return rows_;
  }

#ifdef __x86_64__
  [[gnu::target("avx2,bmi,popcnt"), gnu::flatten]] void PlainRows::read_rows_with_avx2(std::size_t bytes) {
    read_rows(bytes);
  }

  [[gnu::target("avx512dq,avx512bw,avx512vl,bmi,popcnt"), gnu::flatten]] void PlainRows::read_rows_with_avx512(
      std::size_t bytes) {
    read_rows(bytes);
  }
#endif

  void PlainRows::read_rows(std::size_t bytes) {
    rows_ = count_plain_rows(find_fields(bytes));
    std::fill_n(left_.begin(), rows_, 0);
    for (std::size_t field = 0; field < steps_.size() && rows_ > 0; ++field) {
      auto const& step = steps_[field];
      if (step.key != nullptr) compare_keys(field);
      if (step.cells == nullptr) {
        if (separator_ == blanks) read_texts(field, nullptr);
        continue;
      }
      visit_type(step.type, [&]<class T>(std::type_identity<T>) {
        auto* const cells = reinterpret_cast<T*>(step.cells) + first_row_;
        if constexpr (std::same_as<T, std::string_view>) {
          read_texts(field, cells);
        } else {
          read_numbers(field, cells);
        }
      });
      if (step.compared_cells != nullptr) read_numbers(field, step.compared_cells + first_row_);
    }
  }

  /// Returns how many end before the first quote.
  std::size_t PlainRows::find_fields(std::size_t bytes) {
    constexpr int unrolled = 4;
    auto const separator = separator_;
    auto const other_separator = separator == blanks ? '\t' : '"';
    auto const* const enough = starts_.data() + std::min(most_rows * stride_, most_bytes);
    starts_[0] = 0;
    auto* next = starts_.data() + 1;
    for (std::size_t at = 0; at + chunk_bytes <= bytes && next <= enough; at += chunk_bytes) {
      auto const obstacles = places_of(text_ + at, '"', other_separator);
      auto ends = places_of(text_ + at, separator, '\n', '\r') & (obstacles - 1) & ~obstacles;
      // Writing a few too many spares a branch for each.
      for (auto* start = std::exchange(next, next + std::popcount(ends)); ends != 0; start += unrolled) {
        for (int i = 0; i < unrolled; ++i, ends &= ends - 1) {
          start[i] = static_cast<std::uint16_t>(at + 1 + std::countr_zero(ends));
        }
      }
      if (obstacles != 0) break;
    }
    return next - starts_.data() - 1;
  }

  std::size_t PlainRows::count_plain_rows(std::size_t fields) const {
    auto const rows = std::min(fields / stride_, most_rows);
    auto const named = steps_.size();
    for (std::size_t row = 0; row < rows; ++row) {
      auto const* const starts = &starts_[row * stride_];
      for (std::size_t field = 1; field < named; ++field) {
        if (text_[starts[field] - 1] != separator_) return row;
      }
      auto const* const end = text_ + starts[named] - 1;
      bool const ends_alike = *end == line_end_.front() && (*end == '\n' || (end[1] == '\n') == (stride_ > named));
      if (!ends_alike || may_start_remark(text_[starts[0]], separator_)) return row;
    }
    return rows;
  }

  /// With `drops_zero`, the likes of 0.0312164 fit a word too.
  template <bool drops_zero>
  void PlainRows::load_cells(std::size_t field) {
    auto const* const text = text_;
    auto const stride = stride_;
    auto const* start = &starts_[field];
    for (std::size_t row = 0, rows = rows_; row < rows; ++row, start += stride) {
      std::uint64_t const negative = text[start[0]] == '-' ? 1 : 0;
      auto const* first = text + start[0] + negative;
      auto const* const end = text + start[1] - 1;
      std::uint64_t word = 0;
      if constexpr (drops_zero)
        first += static_cast<int>(end - first == sizeof word + 1) & static_cast<int>(*first == '0');
      std::memcpy(&word, first, sizeof word);
      sizes_[row] = 2 * static_cast<std::uint64_t>(end - first) + negative;
      words_[row] = word;
    }
  }

  void PlainRows::compare_keys(std::size_t field) {
    load_cells<false>(field);
    auto const bit = bit_of(field);
    left_[0] |= bit;
    for (std::size_t row = 1, rows = rows_; row < rows; ++row) {
      auto const changes = (loaded(row).digits() ^ loaded(row - 1).digits()) | (sizes_[row] ^ sizes_[row - 1]);
      left_[row] |= (changes | loaded(row).misfit()) != 0 ? bit : 0;
    }
  }

  /// Without `into`, this only finds the cells that are empty or padded.
  void PlainRows::read_texts(std::size_t field, std::string_view* into) {
    for (std::size_t row = 0; row < rows_; ++row) {
      auto const text = cell(row, field);
      if (into != nullptr) into[row] = text;
      if (text.empty() || is_blank(text.front()) || is_blank(text.back())) left_[row] |= bit_of(field);
      if (steps_[field].is_unnamed && (field > 0 || !is_row_number(text))) left_[row] |= bit_of(field);
    }
  }

  template <class T>
  void PlainRows::read_numbers(std::size_t field, T* into) {
    load_cells<std::floating_point<T>>(field);
    auto const bit = bit_of(field);
    auto const marks = marks_;
    for (std::size_t row = 0, rows = rows_; row < rows; ++row) {
      left_[row] |= plain::read(loaded(row), marks, into[row]) ? bit : 0;
    }
  }
}  // namespace sluice::io
