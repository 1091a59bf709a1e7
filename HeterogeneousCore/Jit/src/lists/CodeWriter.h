#pragma once

#include <functional>

#include "HeterogeneousCore/Jit/src/lists/Dataflow.h"

namespace sluice::detail {
  /// Writes the statements for one event. It works out each node when it is first needed, outside all loops that the
  /// node does not depend on. A fold over the whole event runs at most once, whichever branches need it.
  class CodeWriter {
   public:
    using Body = std::function<void()>;
    /// Gives the text for the event's scratch memory: a cell of that type for each row of those tables.
    using Scratch = std::function<std::string(std::string const& cell_type, std::vector<int> const& tables)>;

    CodeWriter(Dataflow& flow, Scratch scratch) : flow_(flow), scratch_(std::move(scratch)) {}

    /// For a node that the code around the statements declares.
    void bind(Ref const& ref, std::string name) { blocks_.front().names[Dataflow::number_of(ref)] = std::move(name); }

    void statement(std::string const& text);
    void when(Ref const& condition, Body const& body);
    void for_each(Loops const& over, Body const& body) { loop(over, 0, "", body); }

    std::string text() const;

   private:
    struct Block {
      std::string text = {};
      int variable = -1;  ///< If it is a loop.
      std::map<int, std::string> names = {};
    };

    /// A fold over the whole event, which is a function that each branch calls.
    struct EventFold {
      int number;
      std::string body;
      std::size_t size;  ///< Of its code, with that of the folds that it calls.
      std::size_t calls = 0;
    };

    std::string resolve(std::string const& text);
    std::string name_of(Ref const& ref);
    std::string work_out(int number);
    std::string write_choice(Dataflow::Node const& node, std::string const& name);
    std::string write_event_fold(int number);
    std::string first_value(Dataflow::Node const& fold);
    void write_fold(Dataflow::Node fold, std::string const& name);

    void block(std::string const& head, Block inner, Body const& body);
    void loop(Loops over, std::size_t depth, std::string const& goes_on, Body const& body);
    bool is_open(int variable) const;
    std::string new_name() { return "v" + std::to_string(names_++); }

    Dataflow& flow_;
    Scratch scratch_;
    std::vector<Block> blocks_{1};
    std::vector<EventFold> folds_;  ///< Each after those that it calls.
    std::size_t called_size_ = 0;
    int names_ = 0;
  };
}  // namespace sluice::detail
