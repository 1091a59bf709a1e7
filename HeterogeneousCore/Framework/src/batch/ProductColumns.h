#pragma once

#include "HeterogeneousCore/Framework/src/products/Carry.h"

namespace sluice::detail {
  /// One column of a product, or the whole of one that is no table, as one event has it.
  struct ProductColumn {
    Port const& port;
    Column const* column;  ///< Null unless the product is a table.
    int slot;
    Cells cells;
    std::byte const* data;
  };

  /// Calls `use` with each that has memory of its own. An object has none that the framework knows.
  template <class Use>
  void for_each_column(ProductStore& store, Port const& port, Index event, Use use) {
    if (port.product < 0 || port.type.form == ProductType::Form::object || !store.is_made(port.product, event)) return;
    bool const is_table = port.type.form == ProductType::Form::table;
    for (std::size_t i = 0; i < port.slots.size() && (!is_table || i < port.type.columns.size()); ++i) {
      auto const* const column = is_table ? &port.type.columns[i] : nullptr;
      auto const* const data = port.slots[i] < 0 ? nullptr : store.address(port.slots[i], event);
      if (!data || (column && column->type == ColumnType::text)) continue;
      use(ProductColumn{port, column, port.slots[i], Cells(column, port.type), static_cast<std::byte const*>(data)});
    }
  }

  /// The cells that hold values, if there are that many rows. Links have offsets, a gap, and then their targets.
  inline std::array<std::span<std::byte const>, 2> used_bytes(ProductColumn const& column, Index rows, Index capacity,
                                                              Index links) {
    if (column.cells.shape != ColumnShape::links)
      return {{{column.data, column.cells.bytes * cell_count(column.cells.shape, rows, 0)}, {}}};
    auto const* const offsets = reinterpret_cast<Index const*>(column.data);
    return {std::as_bytes(std::span(offsets, rows + 1)),
            std::as_bytes(std::span(offsets + capacity + 1, std::clamp(offsets[rows], 0, links)))};
  }
}  // namespace sluice::detail
