#pragma once

#include "HeterogeneousCore/Jit/src/analysis/Translator.h"
#include "HeterogeneousCore/Jit/src/lists/CodeWriter.h"

namespace sluice::detail {
  /// A table that a kernel over whole events makes.
  struct MadeTable {
    Schema columns;
    /// The input whose size it has. Otherwise the kernel counts its rows, unless it has one in each event.
    std::optional<int> same_rows;
    /// Its capacity is the product of these, each the sum of the capacities of some inputs.
    std::vector<std::vector<int>> factors;
  };

  /// A kernel over whole events, and what its launch needs.
  struct EventKernel {
    JitKernel code;
    Arguments arguments;
    char const* faults;
    std::vector<Schema> read;  ///< Of each input.
    std::vector<MadeTable> made;
  };

  /// Turns what several chains end in into one kernel, with a thread for each event. Throws `ConfigError`.
  class EventCompiler {
   public:
    EventCompiler(std::vector<InputTable> tables, std::vector<ColumnFinder> finders,
                  std::vector<SourceColumn> const& of_source);

    /// `first_word` is where the step's sums start among those of the kernel.
    void add_histogram(Scope const& scope, AnalysisStep const& step, std::size_t first_word);
    /// Counts the events that get to `passed`. The weight is that at `scope`.
    void add_cutflow_row(Scope const& scope, AnalysisStep const& step, Scope const& passed, std::size_t first_word);

    /// Returns false if no cut is on the way.
    bool add_verdict(Scope const& scope);

    /// The next output, for the events that get there. A column that is not a `Scalar` has the rows of the lists among
    /// them, or else one. Throws `Mistake`.
    void add_table(Scope const& scope, Schema columns, std::vector<Term> terms);

    EventKernel finish();

    Terms& terms() { return terms_; }
    Inputs& inputs() { return inputs_; }
    Scopes& scopes() { return translator_.scopes(); }

   private:
    struct Items {
      Status of_list = {};
      Loops list = {};
      Status of_item = {};

      bool operator==(Items const&) const = default;
    };

    /// Statements for each of the items of the events that pass the cuts.
    struct Sink {
      std::vector<Item> cuts;
      std::function<void()> write;
      Items items = {};
    };

    void check_variations(Scope const& scope);
    Term number_at(Expression const& expression, AnalysisStep const& step, Scope const& scope);
    Ref slot_of(Axis const& axis, Item const& value);
    /// Has the entries of many events counted in one loop. False unless each follows from one row, without a loop.
    bool count_together(Term const& all, std::string const& word, std::size_t first_word, std::size_t words);
    /// Writes the statement that counts an entry at that word, with its weight if it has one.
    std::function<void()> entry(std::string const& word, std::optional<Item> const& weight);
    /// Writes the statement that stores the item into a cell.
    std::function<void()> storing(std::string const& cell, Column const& column, Item const& item);
    void fail_on(Ref const& fault);
    void for_each_item(Items const& items, CodeWriter::Body const& body);
    void write_sinks(std::vector<Sink const*> const& sinks, std::size_t depth);

    Terms terms_;
    Arguments arguments_;
    ConstantTables tables_;
    Inputs inputs_;
    EventTranslator translator_;
    CodeWriter writer_;
    std::string counted_together_;
    bool may_fail_ = false;
    std::vector<Sink> sinks_;
    std::vector<MadeTable> made_;
  };
}  // namespace sluice::detail
