#pragma once

#include <span>

#include "HeterogeneousCore/Kernel/interface/View.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// A row count and named, typed columns on the host, known only at run time.
  /// It owns nothing, so its columns may be shared with other tables.
  class SLUICE_API Table {
   public:
    /// `columns` holds one address for each column of the schema. Both must outlive the table.
    Table(Schema const& schema, Index rows, std::span<void const* const> columns)
        : schema_(&schema), columns_(columns), rows_(rows) {}

    Schema const& schema() const { return *schema_; }
    Index size() const { return rows_; }

    void const* data(std::size_t place) const { return columns_[place]; }

    /// Throws unless the column's cells are of type `T`.
    template <class T>
    View<T const> column(std::size_t place) const {
      check_type(place, column_type_of<T>);
      return {static_cast<T const*>(data(place)), rows_};
    }

    /// Throws unless there is such a column, with cells of type `T`.
    template <class T>
    View<T const> column(std::string_view name) const {
      return column<T>(place_of(name));
    }

   private:
    void check_type(std::size_t place, ColumnType wanted) const;
    std::size_t place_of(std::string_view name) const;

    Schema const* schema_;
    std::span<void const* const> columns_;
    Index rows_;
  };
}  // namespace sluice
