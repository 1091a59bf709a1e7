#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// `text` exists on the host only; its cells are `std::string_view`s.
  enum class ColumnType { boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, text };

  namespace detail {
    /// In the order of `ColumnType`.
    using CellTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                 std::uint16_t, std::uint32_t, std::uint64_t, float, double, std::string_view>;

    template <class T, std::size_t Place = 0>
    constexpr ColumnType find_column_type() {
      static_assert(Place < std::tuple_size_v<CellTypes>,
                    "a column holds bool, a fixed-width integer, float or double; "
                    "Eigen's types need DataFormats/Math/interface/Eigen.h");
      if constexpr (std::is_same_v<T, std::tuple_element_t<Place, CellTypes>>) {
        return static_cast<ColumnType>(Place);
      } else {
        return find_column_type<T, Place + 1>();
      }
    }
  }  // namespace detail

  template <class T>
  inline constexpr ColumnType column_type_of = detail::find_column_type<std::remove_const_t<T>>();

  /// Returns `f(std::type_identity<T>{})` for the type `T` of the column's cells.
  template <std::size_t Place = 0, class F>
  constexpr decltype(auto) visit_type(ColumnType type, F&& f) {
    if constexpr (Place + 1 < std::tuple_size_v<detail::CellTypes>) {
      if (static_cast<std::size_t>(type) != Place) return visit_type<Place + 1>(type, std::forward<F>(f));
    }
    return f(std::type_identity<std::tuple_element_t<Place, detail::CellTypes>>{});
  }

  /// The bytes of one cell.
  constexpr std::size_t size_of(ColumnType type) {
    return visit_type(type, [](auto cell) { return sizeof(typename decltype(cell)::type); });
  }

  SLUICE_API std::string_view name_of(ColumnType type);

  /// The type that `name_of` calls so, unless that is text.
  SLUICE_API std::optional<ColumnType> number_type_named(std::string_view name);

  namespace detail {
    inline constexpr std::string_view number_type_names = "bool, int8 to int64, uint8 to uint64, float32 or float64";
  }  // namespace detail
}  // namespace sluice
