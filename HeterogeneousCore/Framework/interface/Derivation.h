#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Ports.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"
#include "HeterogeneousCore/Table/interface/DeviceTable.h"

namespace sluice {
  /// The columns of a table whose source may still be asked for more.
  struct ColumnFinder {
    std::function<std::optional<Column>(std::string const& name)> find;
    std::function<std::vector<std::string>()> names;
    std::function<bool(std::string const& name)> has;  ///< Whether it is among the `names`.
  };

  namespace detail {
    /// The handles of an input that has those columns. What is no table has one.
    SLUICE_API DeviceTable device_table(ScopedContext const& ctx, InputPort const& input, Schema const& columns);
    /// Makes an output, uninitialised.
    SLUICE_API DeviceTable make_device_table(ScopedContext& ctx, OutputPort const& output, Extent size, Capacity links);
  }  // namespace detail

  /// For a producer whose output is its input table with more columns, or with fewer rows. Which columns its two ports
  /// have is settled when the pipeline is bound, from what it reads and what is asked of it.
  ///
  /// If it keeps all rows, its output holds only the added columns, and readers take the others from their makers.
  /// Otherwise each column that is asked of it joins the end of both ports.
  struct SLUICE_API Derivation {
    Derivation(detail::PortOwner* module, bool keeps_every_row)
        : input(module, "input", "A table", Side::device, {}),
          output(module, "table", Side::device, {}),
          keeps_rows(keeps_every_row) {
      output.derivation = this;
    }
    virtual ~Derivation() = default;

    /// Finds the columns that the module reads, and calls `set_columns`. Throws `ConfigError`.
    virtual void settle(ColumnFinder const& finder) = 0;

    void set_columns(Schema read, Schema added) {
      input.type.columns = std::move(read);
      output.type.columns = std::move(added);
    }

    // For `produce`.
    DeviceTable get_input(ScopedContext const& ctx) const;
    /// Uninitialised, with as much room for links as the input has.
    DeviceTable make_output(ScopedContext& ctx, Extent size) const;

    detail::InputPort input;
    detail::OutputPort output;
    bool keeps_rows;

    // Known from `prepare` on.
    std::vector<std::string> names_read;
    std::vector<std::string> names_added;
    /// For each added column, the names in its formula. Empty if the module does not tell them apart.
    std::vector<std::vector<std::string>> names_used_by;

    /// Those of the added columns that other modules declare, with their types. Known in `settle`.
    Schema asked;
    /// What a `ColumnInput` reads of the added columns. To convert one of them, the module must add this too.
    std::vector<ComparedColumn> compared;
  };
}  // namespace sluice
