#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sluice {
  class Module;
  class OpenOutput;

  /// One of the products under a `JoinedInput`'s key `inputs`, while the module chooses its columns.
  struct OfferedTable {
    std::string reference;  ///< As the configuration names the product.
    std::string label;      ///< What stands before the sign in an item like "Good=selected", if there is one.

    /// The source and its table, if this is that table or derived from it.
    Module* source = nullptr;
    OpenOutput const* origin = nullptr;
    bool is_derived = false;
    bool drops_rows = false;
    /// The framework has added it, after the others: it has a row in the events that pass their cuts on single values.
    bool only_filters = false;
    int rows = 0;  ///< The same number for products that are known to have the same rows.

    /// Set if it adds to the single values and collections of the source's events, and its columns have their full
    /// names. Then this is the name of the counter of its rows, such as `nJet`.
    std::optional<std::string> counter = std::nullopt;
    std::vector<std::string> hides = {};  ///< Columns of the source, which a collection that it replaces no longer has.

    std::vector<std::string> names;  ///< The columns that a plain `JoinedInput` would take.
    /// Whether the column, if there is one, is the source's own.
    std::function<bool(std::string const& name)> is_from_source;
    /// Adds the column to the input's schema, unless it is there, and returns its place. Nothing if the table lacks it.
    std::function<std::optional<std::size_t>(std::string const& name)> take;
  };

  /// An int32 column that a surveyed `OpenOutput` may be asked for: each row's place within its event.
  inline constexpr char const* row_place_column = "\037place";
}  // namespace sluice
