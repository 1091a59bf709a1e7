#include "plugins/IO/src/columnar/Convert.h"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "plugins/IO/src/csv/CsvFormat.h"
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    /// Holds every value of `T`. Going through it keeps the pairs of types few.
    template <class T>
    using Widest = std::conditional_t<std::is_floating_point_v<T>, double,
                                      std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

    template <class To, class From>
    bool fits(From value) {
      using Limits = std::numeric_limits<To>;
      if constexpr (std::is_same_v<To, float> && std::is_same_v<From, double>) {
        // Half a step above the largest float, rounding goes to infinity.
        return !(std::abs(value) >= 0x1.ffffffp127) | (std::abs(value) == std::numeric_limits<double>::infinity());
      } else if constexpr (std::is_floating_point_v<To>) {
        return true;
      } else if constexpr (std::is_floating_point_v<From>) {
        return value >= static_cast<From>(Limits::min()) && value < std::ldexp(1.0, Limits::digits) &&
               value == std::trunc(value);
      } else {
        return std::cmp_greater_equal(value, Widest<To>{Limits::min()}) &
               std::cmp_less_equal(value, Widest<To>{Limits::max()});
      }
    }

    template <class To, class From>
    bool is_rounded(From value) {
      // A long double holds every 64-bit integer.
      return static_cast<long double>(static_cast<To>(value)) != static_cast<long double>(value) &&
             !std::isnan(static_cast<double>(value));
    }

    /// Returns how many were converted.
    template <class From>
    std::size_t narrow(std::span<From const> values, ColumnType type, bool is_exact, void* into) {
      return visit_type(type, [&]<class To>(std::type_identity<To>) -> std::size_t {
        if constexpr (std::is_arithmetic_v<To>) {
          // Loops without an exit are vectorised.
          std::size_t fitting = 0;
          for (auto const value : values) fitting += fits<To>(value) ? 1 : 0;
          if (fitting < values.size() || (is_exact && std::is_floating_point_v<To>)) {
            auto const is_kept = [&](From value) { return fits<To>(value) && !(is_exact && is_rounded<To>(value)); };
            values = {values.begin(), std::ranges::find_if_not(values, is_kept)};
          }
          std::ranges::transform(values, static_cast<To*>(into), [](From value) { return static_cast<To>(value); });
        }
        return values.size();
      });
    }

    template <class From>
    std::size_t convert_numbers(std::span<From const> values, bool const* valid, ColumnType type, bool is_exact,
                                char* into) {
      std::array<Widest<From>, 512> wide;  // NOLINT(*-member-init): a key is converted alone, and must not pay for all
      for (std::size_t done = 0; done < values.size(); done += wide.size()) {
        auto const count = std::min(wide.size(), values.size() - done);
        std::ranges::copy(values.subspan(done, count), wide.begin());
        for (std::size_t i = 0; valid && i < count; ++i) wide[i] = valid[done + i] ? wide[i] : 0;
        auto const converted = narrow<Widest<From>>({wide.data(), count}, type, is_exact, into + done * size_of(type));
        if (converted < count) return done + converted;
      }
      return values.size();
    }

    std::string why_not(std::string_view number, double value, ColumnType type) {
      bool const is_float = type == ColumnType::float32 || type == ColumnType::float64;
      if (is_float && (type == ColumnType::float64 || fits<float>(value))) {
        return fmt::format(
            "{} would be rounded in {}, which the first input has; give it a type in the reader's columns", number,
            name_of(type));
      }
      if (!is_float && value != std::trunc(value)) return fmt::format("{} is not a whole number", number);
      return fmt::format("{} is beyond the range of {}", number, name_of(type));
    }

    std::optional<std::string> parse_into(std::string_view text, ColumnType type, void* into) {
      return visit_type(type, [&]<class T>(std::type_identity<T>) -> std::optional<std::string> {
        if constexpr (std::is_arithmetic_v<T>) {
          auto const parsed = parse_number<T>(text);
          if (parsed.fault != NumberFault::none) return describe(parsed.fault, text, name_of(type));
          *static_cast<T*>(into) = parsed.value;
        }
        return std::nullopt;
      });
    }
  }  // namespace

  std::optional<CellFault> convert_cells(Cells const& cells, std::size_t begin, std::size_t end, ColumnType type,
                                         Conversion conversion, void* into, Block& block) {
    auto const is_null = [&](std::size_t index) { return cells.valid && !cells.valid[index]; };
    return visit_type(cells.type, [&]<class From>(std::type_identity<From>) -> std::optional<CellFault> {
      std::span const values(static_cast<From const*>(cells.values) + begin, end - begin);
      if (type == cells.type) {
        std::ranges::copy(values, static_cast<From*>(into));
      } else if constexpr (std::is_same_v<From, std::string_view>) {
        for (auto i = begin; i < end; ++i) {
          auto const text = is_null(i) ? "0" : values[i - begin];
          if (conversion != Conversion::parsing)
            return CellFault{i, fmt::format("{} is text, not a number", excerpt(text))};
          if (auto cause = parse_into(text, type, static_cast<char*>(into) + (i - begin) * size_of(type)))
            return CellFault{i, *std::move(cause)};
        }
      } else if (type == ColumnType::text) {
        for (auto i = begin; i < end; ++i)
          static_cast<std::string_view*>(into)[i - begin] = is_null(i) ? "" : block.keep(number_text(cells, i));
      } else if (auto const done = convert_numbers(values, cells.valid ? cells.valid + begin : nullptr, type,
                                                   conversion == Conversion::exact, static_cast<char*>(into));
                 done < values.size()) {
        return CellFault{begin + done,
                         why_not(number_text(cells, begin + done), static_cast<double>(values[done]), type)};
      }
      return std::nullopt;
    });
  }

  void repeat_cells(void const* singles, ColumnType type, std::span<Index const> offsets, void* into) {
    visit_type(type, [&]<class T>(std::type_identity<T>) {
      auto* at = static_cast<T*>(into);
      for (std::size_t event = 0; event + 1 < offsets.size(); ++event)
        at = std::fill_n(at, offsets[event + 1] - offsets[event], static_cast<T const*>(singles)[event]);
    });
  }

  std::string number_text(Cells const& cells, std::size_t index) { return cell_text({cells.type, cells.at(index)}); }
}  // namespace sluice::io
