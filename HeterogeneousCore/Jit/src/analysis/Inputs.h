#pragma once

#include "HeterogeneousCore/Framework/interface/Derivation.h"
#include "HeterogeneousCore/Jit/src/analysis/Arguments.h"
#include "HeterogeneousCore/Jit/src/lists/Term.h"

namespace sluice::detail {
  /// One of the tables that a fused module reads.
  struct InputTable {
    enum class Kind {
      single_values,  ///< Of the source.
      collection,     ///< Of the source.
      start,          ///< Any other table that a chain starts from.
      product         ///< Of a module that an expression names.
    };

    Kind kind;
    /// What its columns' names start with in expressions, if it is a product; or what those of a collection share.
    std::string name = {};
    std::string counter = {};
  };

  /// A column of the source, and the `InputTable::name` of its collection, which is empty for a single value.
  struct SourceColumn {
    std::string name;
    std::string path;
    std::string collection;
  };

  /// The names that a chain starts with, as terms. A column is asked of its table when an expression first uses it.
  class Inputs {
   public:
    Inputs(Terms& terms, Arguments& arguments, std::vector<InputTable> tables, std::vector<ColumnFinder> finders,
           std::vector<SourceColumn> const& of_source);

    /// A column, or the object that all columns with that prefix make.
    std::optional<Term> find(std::string const& name);
    bool has_column(std::string const& name) const { return places_.contains(name); }
    bool has_object(std::string const& name) const;
    std::vector<std::string> names() const;

    /// How the source spells a column, or would: with a dot if it is a member of a record that has its shape.
    std::string stored_name(std::string const& name, bool is_list) const;

    /// The single value that counts the rows of that collection of the source.
    std::optional<Column> counter_column(std::string const& collection) const;

    std::size_t table_count() const { return tables_.size(); }
    InputTable const& table(int number) const { return tables_[number]; }
    /// The table that has just those rows.
    std::optional<int> table_with(Loops const& list) const;
    Ref rows_of(int table);
    /// The columns that have been used.
    Schema const& schema_of(int table) const { return used_[table]; }

   private:
    struct Place {
      std::string name;
      std::optional<int> table;  ///< Nothing if no expression can reach it.
      std::string collection;
    };
    using Places = std::map<std::string, Place>;

    Loops list_of(int table);
    std::optional<Term> column(std::string const& name, int table);
    std::optional<Term> object(std::string const& name);
    std::ranges::subrange<Places::const_iterator> members_of(std::string const& name) const;

    Terms& terms_;
    Arguments& arguments_;
    std::vector<InputTable> tables_;
    std::vector<ColumnFinder> finders_;
    Places places_;  ///< By their names in expressions.
    std::vector<Schema> used_;
    std::map<int, Loops> lists_;
  };
}  // namespace sluice::detail
