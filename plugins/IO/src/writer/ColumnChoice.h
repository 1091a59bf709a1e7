#pragma once

#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  /// A writer's input, with what its source knows of it.
  struct WrittenTable {
    OfferedTable const* offered;
    FileSource* source = nullptr;
    SourceTable const* table = nullptr;
    /// The input whose collection it belongs to: itself, or for a module's plain product the one before.
    std::size_t leader = 0;
    std::string collection = {};  ///< Empty if it has no name.

    FirstFile const* carrier() const { return source ? source->carrier() : nullptr; }
  };

  struct ChosenColumn {
    std::size_t table;
    std::string own_name;    ///< In that table.
    std::string name;        ///< In the output.
    bool is_member;          ///< Of the table's named collection.
    bool is_listed = false;  ///< The key `columns` has it, and no wildcard.
  };

  std::vector<WrittenTable> written_tables(std::vector<OfferedTable> const& offered);

  struct ColumnChoice {
    std::vector<ChosenColumn> columns;
    bool takes_all = false;  ///< Of the source's.
    std::string repeated;    ///< The name of one that the input has twice.
  };

  /// What the key `columns` names, with wildcards, or else all that the tables show. Throws `ConfigError`.
  ColumnChoice choose_columns(JoinedInput const& input, std::vector<WrittenTable> const& tables);
}  // namespace sluice::io
