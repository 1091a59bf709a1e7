#pragma once

#include <boost/container/small_vector.hpp>

#include "HeterogeneousCore/Table/interface/detail/TableView.h"

namespace sluice {
  /// One column of a `DeviceTable`: a handle whose type is known only at run time.
  struct DeviceColumn {
    template <class T>
    static DeviceColumn of(DeviceSpan<T> const& column) {
      return {column_type_of<T>, ColumnShape::rows, column.address()};
    }

    template <class T>
    static DeviceColumn of(DeviceScalar<T> const& column) {
      return {column_type_of<T>, ColumnShape::scalar, column.address()};
    }

    template <class I>
    static DeviceColumn of(detail::LinksHandle<I> const& column) {
      return {column_type_of<I>, ColumnShape::links, column.offsets.address(), capacity_of(column.targets)};
    }

    ColumnType type;
    ColumnShape shape;
    detail::CellAddress cells;
    Capacity links = 0;  ///< The room for its targets, if it has links.
  };

  /// What a `Table` is on the host, for launches: the handles of columns that are known only at run time.
  struct DeviceTable {  // NOLINT(bugprone-exception-escape): moving Boost's small_vector allocates nothing
    template <class Declared, bool Const>
    static DeviceTable of(detail::TableHandle<Declared, Const> const& table) {
      DeviceTable made{table.size(), {}};
      Declared::for_each(table, [&]<class Handle>(Handle const& column) {
        if constexpr (requires { column.numbered(0); }) {
          for (int cell = 0; cell < Handle::cell_count; ++cell)
            made.columns.push_back(DeviceColumn::of(column.numbered(cell)));
        } else {
          made.columns.push_back(DeviceColumn::of(column));
        }
      });
      return made;
    }

    Extent size;
    boost::container::small_vector<DeviceColumn, 8> columns;
  };
}  // namespace sluice
