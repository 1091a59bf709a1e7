#pragma once

#include <cstddef>
#include <filesystem>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice {
  namespace detail {
    SLUICE_API TableCells read_cells(std::filesystem::path const& path, Schema const& schema);

    /// A base of its own, so that the cells are in place before the view of them is made.
    struct CellOwner {
      TableCells owned_cells;
    };
  }  // namespace detail

  /// A declared table on the host that owns its cells. It can be moved but not copied.
  template <class Declared>
  class HeldTable : private detail::CellOwner, public Declared::ConstView {
   public:
    explicit HeldTable(TableCells cells)
        : CellOwner{std::move(cells)},
          Declared::ConstView(Declared::ConstView::unpack(
              detail::PackedTable<Declared, true>::at(
                  owned_cells.rows, 0, [&](int column, auto) { return owned_cells.columns[column].data(); }),
              false)) {}

    HeldTable(HeldTable&&) noexcept = default;
    HeldTable& operator=(HeldTable&&) noexcept = default;
  };

  /// Reads the declared columns of a whole file, in any format that a loaded plugin brings; the extension picks it.
  /// Any thread may call it. Throws an `Error` that names the file, and the line if there is one.
  template <class Declared>
  HeldTable<Declared> read_table(std::filesystem::path const& path) {
    return HeldTable<Declared>(detail::read_cells(path, Declared::schema()));
  }
}  // namespace sluice
