#pragma once

#include <map>
#include <set>

#include "HeterogeneousCore/Framework/interface/Derivation.h"
#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// Follows a column's name from a table back through the tables that it is derived from, to where it is made.
  class ColumnRoutes {
   public:
    explicit ColumnRoutes(Pipeline& pipeline) : pipeline_(pipeline) {}

    /// Has each source that can look at its input do so.
    void survey_sources(bool will_run);

    /// Passes a declared column on to the open output or the derivation that can still choose its type.
    void request(int product, Column const& wanted, InputPort const& asker);

    /// After all requests: gives each derivation its input's columns.
    void settle_derivations();

    /// The product that makes the column, or else the first of the chain.
    int origin(int product, std::string const& name) const;

    /// Has an open output at the origin take on the column in its stored type or else in that one, unless it has it
    /// or cannot have it.
    void open_column(int product, std::string const& name, ColumnType type);

    /// Where a reader of the product finds the column. A derivation that drops rows takes it on.
    std::optional<Binding> bind(int product, std::string const& name);

    /// All that the product has, in order.
    std::vector<std::string> names(int product) const;

    OutputPort& port(int product) const { return *pipeline_.products[product].port; }
    Column const& column(Binding const& binding) const {
      return port(binding.product).type.columns[binding.column.value_or(0)];
    }

   private:
    int root(int product) const;
    void request_replaced(Derivation const& derivation, Column const& wanted, InputPort const& asker);
    void take_on(OutputPort& made, Column wanted, InputPort const& asker);
    ColumnType own_number_type(OutputPort const& made, std::string const& name) const;
    ColumnType default_type(int product, std::string const& name) const;
    SurveyRequest request_for(int source, bool will_run) const;
    std::optional<std::vector<std::string>> known_names(int source) const;

    Pipeline& pipeline_;
    std::map<int, Survey> surveys_;
    /// By product and name: the columns that so far only modules which take any type have asked for.
    std::set<std::pair<int, std::string>> unchosen_;
  };
}  // namespace sluice::detail
