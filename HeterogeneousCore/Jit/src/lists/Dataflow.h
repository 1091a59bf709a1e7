#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sluice::detail {
  /// C++ text in which `$7$` stands for node 7 of a `Dataflow`. A `Ref` is one such node, or a literal.
  using Ref = std::string;

  /// A variable, from `begin` up to `end`.
  struct Loop {
    Ref variable;
    Ref begin;
    Ref end;

    bool operator==(Loop const&) const = default;
  };

  /// Nested loops, and the conditions under which their body runs.
  struct Loops {
    std::vector<Loop> loops;
    std::vector<Ref> conditions = {};

    bool operator==(Loops const&) const = default;
  };

  /// A value for each variable.
  using Bindings = std::map<Ref, Ref>;

  /// What is worked out for one event, as a graph in which equal nodes are one. No node has an effect or can trap, so
  /// each may run wherever its variables are bound, or not at all.
  class Dataflow {
   public:
    struct Node {
      enum class Kind { formula, variable, cell, choice, fold };

      Kind kind;
      std::string type;
      /// A formula has its text. A cell has its column, its event's rows and its index; a choice its condition and two
      /// values. A fold has its first value, its step and the condition to go on, in which `@` is the fold itself.
      std::vector<std::string> parts;
      Loops over = {};
      /// Of a variable, and of a fold that stores a list: the tables whose rows together are at least as many.
      std::vector<int> bound = {};
      /// Of a variable: the rows of a table that it never leaves, if there are such.
      Ref rows = {};
      /// Of a fold that counts rows of a table by a condition on each row alone, which is then its step.
      bool counts_rows = false;

      // These follow from the rest.
      std::vector<int> variables = {};  ///< That it depends on, in order.
      bool is_costly = false;           ///< It is or needs a fold.
      bool has_inner_loop = false;      ///< It is or needs a fold that depends on a variable.
      int depth = 0;
    };

    Ref formula(std::string type, std::string text);
    /// The same `key` gives the same variable.
    Ref variable(std::string key, std::vector<int> bound, Ref rows = {});
    /// Another variable with the same range.
    Ref twin(Ref const& variable, std::string_view key);
    /// A variable that no other node has.
    Ref fresh_twin(Ref const& variable);
    Ref cell(std::string type, Ref column, Ref rows, Ref index);
    /// Only the side that is taken runs.
    Ref choice(std::string type, Ref condition, Ref taken, Ref otherwise);
    Ref fold(std::string type, Loops over, std::string first, std::string step, std::string goes_on = {});
    /// A fold that counts the items for which all conditions hold.
    Ref count(Loops over);
    /// Whether it is the rows of a table that meet conditions on each row alone.
    bool is_plain_cut(Loops const& over) const;
    /// A fold that starts as an empty `Stored<cell_type>`.
    Ref store(std::string const& cell_type, Loops over, std::string step);

    // On bools, and on the numbers of faults.
    Ref both(Ref const& a, Ref const& b);
    Ref either(Ref const& a, Ref const& b);
    Ref negation(Ref const& a);
    Ref select(std::string type, Ref const& condition, Ref const& taken, Ref const& otherwise);
    Ref worst(Ref const& a, Ref const& b);

    std::string substitute(std::string const& text, Bindings const& bindings);
    Loops substitute(Loops loops, Bindings const& bindings);

    /// Null for a literal.
    Node const* find(Ref const& ref) const;
    Node const& operator[](int number) const { return nodes_[number]; }
    std::vector<int> variables_in(std::string const& text) const;
    bool is_costly(std::string const& text) const;
    bool has_inner_loop(Ref const& ref) const { return find(ref) && find(ref)->has_inner_loop; }
    /// Whether all that the text needs of an event is cells of the row `variable`, and not that row's place.
    bool is_of_one_row(std::string const& text, Ref const& variable) const;

    static int number_of(Ref const& ref) { return std::stoi(ref.substr(1)); }

    /// The text with `replace(ref)` in place of each node.
    template <class Replace>
    static std::string replace_refs(std::string_view text, Replace replace) {
      std::string result;
      for (auto open = text.find('$'); open != std::string_view::npos; open = text.find('$')) {
        auto const end = text.find('$', open + 1) + 1;
        result += text.substr(0, open);
        result += replace(Ref(text.substr(open, end - open)));
        text.remove_prefix(end);
      }
      return result += text;
    }

   private:
    Ref add(Node node);
    Ref substitute_node(Ref const& ref, Bindings const& bindings);

    std::deque<Node> nodes_;
    std::unordered_map<std::string, int> numbers_;
    std::map<std::pair<Ref, Bindings>, Ref> substituted_;
  };
}  // namespace sluice::detail
