#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "HeterogeneousCore/Table/interface/detail/TableView.h"

namespace sluice {
  namespace detail {
    /// One column of a table on the device, without its type.
    struct RawColumn {
      ColumnShape shape;
      void const* cells;
      std::uint32_t cell_bytes;
      Index links;

      template <class T>
      static RawColumn of(DeviceSpan<T> const& column) {
        return {ColumnShape::rows, column.device_pointer(), sizeof(T), 0};
      }
      template <class T>
      static RawColumn of(DeviceScalar<T> const& column) {
        return {ColumnShape::scalar, column.device_pointer(), sizeof(T), 0};
      }
      template <class I>
      static RawColumn of(LinksHandle<I> const& column) {
        return {ColumnShape::links, column.offsets.device_pointer(), sizeof(I), column.targets.capacity()};
      }
    };

    template <class>
    using AsRawColumn = RawColumn;

    template <class Declared, bool Const>
    auto raw_columns(TableHandle<Declared, Const> const& table) {
      constexpr auto count = sizeof(typename Declared::template Columns<AsRawColumn>) / sizeof(RawColumn);
      return Declared::template map<std::array<RawColumn, count>>(
          table, [](auto const& column) { return RawColumn::of(column); });
    }

    struct RawTable {
      std::span<RawColumn const> columns;
      Index capacity;
    };

    SLUICE_API void gather_raw_rows(Launcher& launcher, DeviceSpan<Index const> const& indices, RawTable in,
                                    RawTable out);
  }  // namespace detail

  /// Row `i` of `out` becomes row `indices[i]` of `in`, with its links; scalars are copied. Each index must lie within
  /// `in`. More rows or links than `out` has room for are an error, and nothing is written past it.
  template <class Declared, bool Const>
  void gather_rows(Launcher& launcher, DeviceSpan<Index const> const& indices,
                   detail::TableHandle<Declared, Const> const& in, detail::TableHandle<Declared, false> const& out) {
    detail::gather_raw_rows(launcher, indices, {detail::raw_columns(in), in.capacity()},
                            {detail::raw_columns(out), out.capacity()});
  }
}  // namespace sluice
