#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Kernel/interface/detail/UniformBins.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// How a float32 value is compared with a cut. Values of other types are always compared exactly.
  enum class CutPrecision {
    float64,  ///< Exactly, so the float32 nearest to 0.7 lies below a cut of 0.7.
    column    ///< With the cut rounded to float32, as in an expression, so that value reaches the cut.
  };

  /// Whether float64 cannot hold all its values.
  constexpr bool is_long_integer(ColumnType type) { return type == ColumnType::int64 || type == ColumnType::uint64; }

  /// The float64 that is `>=` a cut exactly if `value` is.
  template <class T>
  SLUICE_KERNEL double compared_value(T value, CutPrecision precision) {
    if constexpr (std::is_same_v<T, float>) {
      if (precision == CutPrecision::column && value > -std::numeric_limits<float>::infinity() &&
          value < std::numeric_limits<float>::max()) {
        // The greatest float64 that rounds to the value lies halfway to the next float32, or just below.
        int const upward = value < 0 ? -1 : 1;
        auto const bits = value == 0 ? 0 : bit_cast<std::int32_t>(value);
        double const halfway = (static_cast<double>(value) + bit_cast<float>(bits + upward)) / 2;
        return bits % 2 == 0 ? halfway : bit_cast<double>(bit_cast<std::int64_t>(halfway) - upward);
      }
    }
    return detail::rounded_down(value);
  }

  /// A hidden column that a `ColumnInput` reads in place of `original`, whose type other modules may choose.
  /// A source fills it with the `compared_value` of each cell as its input has it. It is known by its name alone.
  struct SLUICE_API ComparedColumn {
    /// Empty for the name of an ordinary column.
    static std::optional<ComparedColumn> named(std::string_view name);

    std::string name() const;
    bool operator==(ComparedColumn const&) const = default;

    std::string original;
    CutPrecision precision;
  };

  SLUICE_API Schema without_compared(Schema schema);
}  // namespace sluice
