#include "plugins/IO/src/columnar/Convert.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "plugins/IO/src/csv/CsvFormat.h"

namespace sluice::io {
  namespace {
    /// Holds every value of `T`. Going through it keeps the pairs of types few.
    template <class T>
    using Widest = std::conditional_t<std::is_floating_point_v<T>, double,
                                      std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

    template <class To, class From>
    bool fits(From value) {
      using Limits = std::numeric_limits<To>;
      if constexpr (std::is_floating_point_v<To>) {
        // Half a step above the largest float, rounding goes to infinity.
        return sizeof(To) == sizeof(double) || !(std::abs(static_cast<double>(value)) >= 0x1.ffffffp127) ||
               std::isinf(static_cast<double>(value));
      } else if constexpr (std::is_floating_point_v<From>) {
        return value >= static_cast<From>(Limits::min()) && value < std::ldexp(1.0, Limits::digits) &&
               value == std::trunc(value);
      } else {
        return std::cmp_greater_equal(value, Widest<To>{Limits::min()}) &&
               std::cmp_less_equal(value, Widest<To>{Limits::max()});
      }
    }

    /// Returns how many were converted.
    template <class From>
    std::size_t narrow(std::span<From const> values, ColumnType type, void* into) {
      return visit_type(type, [&]<class To>(std::type_identity<To>) -> std::size_t {
        if constexpr (std::is_arithmetic_v<To>) {
          for (std::size_t i = 0; i < values.size(); ++i) {
            if (!fits<To>(values[i])) return i;
            static_cast<To*>(into)[i] = static_cast<To>(values[i]);
          }
        }
        return values.size();
      });
    }

    template <class From>
    std::size_t convert_numbers(std::span<From const> values, ColumnType type, char* into) {
      if constexpr (std::is_same_v<From, Widest<From>>) {
        return narrow(values, type, into);
      } else {
        std::array<Widest<From>, 512> wide{};
        for (std::size_t done = 0; done < values.size(); done += wide.size()) {
          auto const count = std::min(wide.size(), values.size() - done);
          std::ranges::copy(values.subspan(done, count), wide.begin());
          auto const converted = narrow<Widest<From>>({wide.data(), count}, type, into + done * size_of(type));
          if (converted < count) return done + converted;
        }
        return values.size();
      }
    }

    std::string why_not(std::string_view number, bool is_whole, ColumnType type) {
      if (!is_whole && type != ColumnType::float32) return fmt::format("{} is not a whole number", number);
      return fmt::format("{} is beyond the range of {}", number, name_of(type));
    }
  }  // namespace

  std::optional<CellFault> convert_cells(Cells const& cells, std::size_t begin, std::size_t end, ColumnType type,
                                         void* into, Block& block) {
    return visit_type(cells.type, [&]<class From>(std::type_identity<From>) -> std::optional<CellFault> {
      std::span const values(static_cast<From const*>(cells.values) + begin, end - begin);
      if (type == cells.type) {
        std::ranges::copy(values, static_cast<From*>(into));
      } else if constexpr (std::is_same_v<From, std::string_view>) {
        if (!values.empty()) return CellFault{begin, fmt::format("{} is text, not a number", excerpt(values.front()))};
      } else if (type == ColumnType::text) {
        for (auto i = begin; i < end; ++i)
          static_cast<std::string_view*>(into)[i - begin] = block.keep(number_text(cells, i));
      } else if (auto const done = convert_numbers(values, type, static_cast<char*>(into)); done < values.size()) {
        auto const value = static_cast<double>(values[done]);
        return CellFault{begin + done, why_not(number_text(cells, begin + done), value == std::trunc(value), type)};
      }
      return std::nullopt;
    });
  }

  std::string number_text(Cells const& cells, std::size_t index) {
    return cell_text({cells.type, static_cast<char const*>(cells.values) + index * size_of(cells.type)});
  }
}  // namespace sluice::io
