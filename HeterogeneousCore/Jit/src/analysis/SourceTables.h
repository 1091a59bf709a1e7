#pragma once

#include "HeterogeneousCore/Jit/src/analysis/FusedModule.h"

namespace sluice::detail {
  /// The single values and the collections of a source, each of which is a table of its own.
  class SourceTables {
   public:
    /// `source` is null unless it has collections.
    explicit SourceTables(CollectionSource* source);

    /// Whether each of the source's rows is an event, with single values and lists.
    bool has_events() const { return has_events_; }
    /// False while a pipeline is checked without its input.
    bool is_known() const { return !has_events_ || !columns_->empty(); }
    /// As a column or as an object.
    bool has(std::string const& name) const;
    std::shared_ptr<std::vector<SourceColumn> const> columns() const { return columns_; }

    /// Has the module read the tables in which those names lie, and at least one.
    void connect(FusedModule& fused, Reach const& reach);

   private:
    struct Table {
      std::string rows;
      std::string counter;
      std::string reference = {};  ///< Once the source has added it.
    };

    void connect(FusedModule& fused, std::string const& collection);

    CollectionSource* source_;
    bool has_events_ = false;
    std::shared_ptr<std::vector<SourceColumn>> columns_ = std::make_shared<std::vector<SourceColumn>>();
    std::map<std::string, std::string> collections_;  ///< By each name of each column.
    std::map<std::string, Table> tables_{{"", {}}};   ///< By collection.
  };
}  // namespace sluice::detail
