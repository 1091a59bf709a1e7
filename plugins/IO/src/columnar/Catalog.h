#pragma once

#include <unordered_map>

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  /// The counter of lists that belong to no collection with a name.
  inline constexpr std::string_view unnamed_counter = "n_rows";

  /// A file's columns under the names that modules use, and the collections that they form.
  ///
  /// `Muon_pt` and the member `pt` of a record `Muon` are both `pt` in the collection `Muon`, and answer to both
  /// `Muon_pt` and `Muon.pt`. Columns have the places that they have in the file.
  class Catalog {
   public:
    Catalog(ColumnarFile const& file, Renames const& renames, std::string const& path);

    std::vector<StoredColumn> const& columns() const { return columns_; }
    StoredColumn const& operator[](std::size_t place) const { return columns_[place]; }

    /// Empty for a whole record.
    std::vector<std::string> const& names() const { return names_; }

    /// By one of its exact names.
    std::optional<std::size_t> find(std::string const& name) const;

    /// The columns of a collection, each with its name within that.
    std::vector<std::pair<std::size_t, std::string>> members_of(std::string const& collection) const;

    /// Those with lists, in order.
    std::vector<std::string> collections() const;

    /// The counter that the column has, or that its name suggests; empty for a single value, or a name without prefix.
    std::string likely_counter(std::size_t place) const;

    /// Whether it has lists that a module could read.
    bool has_lists() const;

   private:
    std::vector<StoredColumn> columns_;
    std::vector<std::string> names_;
    std::unordered_map<std::string, std::size_t> places_;
  };
}  // namespace sluice::io
