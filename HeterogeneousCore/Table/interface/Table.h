#pragma once

#include <span>

#include "HeterogeneousCore/Kernel/interface/View.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// A row count and named, typed columns on the host, known only at run time.
  /// It owns nothing, so its columns may be shared with other tables. That of a batch has the rows of all its events.
  class SLUICE_API Table {
   public:
    /// `columns` holds one address for each column of the schema. Both must outlive the table.
    Table(Schema const& schema, Index rows, std::span<void const* const> columns)
        : schema_(&schema), columns_(columns), rows_(rows) {}

    /// For a batch. `offsets` start at 0, and must outlive the table too.
    Table(Schema const& schema, std::span<Index const> offsets, std::span<void const* const> columns)
        : schema_(&schema), columns_(columns), offsets_(offsets), rows_(offsets.back()) {}

    /// Event `e` of a batch has the rows from `offsets()[e]` up to `offsets()[e + 1]`. Empty for one event's table.
    std::span<Index const> offsets() const { return offsets_; }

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
    std::span<Index const> offsets_;
    Index rows_;
  };
}  // namespace sluice
