#include "HeterogeneousCore/Table/interface/Table.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice {
  void Table::check_type(std::size_t place, ColumnType wanted) const {
    if (place >= schema_->size()) throw Error("column {} was asked for, of a table with {}", place, schema_->size());
    if (auto const& column = (*schema_)[place]; column.type != wanted) {
      throw Error("column '{}' holds {}, not {}", column.name, name_of(column.type), name_of(wanted));
    }
  }

  std::size_t Table::place_of(std::string_view name) const {
    if (auto const place = find_column(*schema_, name)) return *place;
    throw Error("the table has no column '{}'{}", name, suggest(name, column_names(*schema_)));
  }
}  // namespace sluice
