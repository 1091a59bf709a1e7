#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "HeterogeneousCore/Framework/interface/Derivation.h"
#include "HeterogeneousCore/Framework/src/graph/DerivationForest.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"
#include "HeterogeneousCore/Table/interface/ColumnIndex.h"

namespace sluice::detail {
  /// Follows a column's name from a table back through the tables that it is derived from, to where it is made.
  class ColumnRoutes {
   public:
    explicit ColumnRoutes(Graph& graph) : graph_(graph), forest_(graph.products) {}

    /// Has each source that can look at its input do so.
    void survey_sources(bool will_run);

    struct Asker {
      InputPort const* input;
      Reading reading;
    };

    /// Passes a declared column on to the open output or the derivation that can still choose its type.
    void request(int product, Column const& wanted, Asker asker);

    /// After all requests: adds a hidden column for each that is to be read unrounded, and might be rounded.
    void add_unrounded_columns();

    /// For a reader that passes values on: forbids rounding a column whose type follows only from the first event.
    void keep_unrounded(Binding const& binding);

    /// Has the product's source take on the columns that it gives to a reader of any type unasked.
    void open_unasked_columns(int product);

    /// After all requests: gives each output that offers columns the rest of them.
    void close_offered_outputs();

    /// After that: gives each derivation its input's columns.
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

    DerivationForest const& forest() const { return forest_; }
    OutputPort& port(int product) const { return *graph_.products[product].port; }
    Column const& column(Binding const& binding) const {
      return port(binding.product).type.columns[binding.column.value_or(0)];
    }

   private:
    ColumnFinder finder_for(int product);
    /// A source's survey, with its lists made quick to search.
    struct IndexedSurvey : Survey {
      explicit IndexedSurvey(Survey survey);

      std::unordered_set<std::string> name_set;
      std::unordered_set<std::string> key_set;
    };

    /// `find_column` for a schema of a port or a survey, which from then on may only grow.
    std::optional<std::size_t> find_in(Schema const& schema, std::string const& name);
    IndexedSurvey const* survey_of(int product) const;
    bool has_name(int product, std::string const& name);
    bool can_give(int source, std::string const& name);
    void take_on(OutputPort& made, Column wanted, Asker asker);
    ColumnType unchosen_type(OutputPort const& made, Column const& wanted, Asker asker);
    bool is_narrow(OutputPort const& made, std::string const& name) const;
    void add_compared(OutputPort& made, ComparedColumn const& compared);
    void request_replaced(Derivation const& derivation, Column const& wanted, Asker asker);
    ColumnType default_type(int product, std::string const& name) const;
    SurveyRequest request_for(int source, bool will_run) const;

    Graph& graph_;
    DerivationForest forest_;
    std::map<int, IndexedSurvey> surveys_;
    std::map<Schema const*, ColumnIndex> indices_;
    /// By product and name: the columns that so far no module has declared a type for.
    std::set<std::pair<int, std::string>> unchosen_;
    std::vector<std::pair<int, std::string>> unrounded_;  ///< The same for those that a `ColumnsInput` reads so.
  };
}  // namespace sluice::detail
