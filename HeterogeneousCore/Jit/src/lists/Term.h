#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "HeterogeneousCore/Jit/src/expression/Literal.h"
#include "HeterogeneousCore/Jit/src/lists/Dataflow.h"

// What an expression over an event stands for. A list is never stored: it is its loops, and one item in terms of their
// variables. Nothing here traps. A value may be missing, or have a fault, which fails the event only if it is used.

namespace sluice::detail {
  struct Object;

  /// Whether a value is there, and the number of its fault, or 0.
  struct Status {
    Ref present = "true";
    Ref fault = "0";

    bool operator==(Status const&) const = default;
  };

  /// A number or an object.
  struct Item {
    Value value = flag(false);
    Status status = {};
    std::shared_ptr<Object const> object = nullptr;
    bool is_bits = false;  ///< It is what `&` leaves of integers, which many would take for a condition.
    Ref row = {};          ///< Of an object that is a row of an input: a number that no other row of the event has.

    /// Of what `argmin` gives: the list and its `Found`, with which that list need not be searched again.
    struct Place {
      Loops list;
      Ref found;
    };
    std::optional<Place> place = std::nullopt;
  };

  /// Named items, such as the columns of one row. Each is made when it is asked for.
  struct Object {
    std::function<std::optional<Item>(std::string const& name)> member;
    std::function<std::vector<std::string>()> names;
    /// Gives its `FourVector` as the code of an item. If this is null, that follows from the members.
    std::function<Item()> vector = nullptr;
  };

  struct Term {
    Item item;
    std::optional<Loops> list = std::nullopt;  ///< Nothing for a single value.
    Status list_status = {};                   ///< Of the list as a whole.
  };

  /// The operations on terms that all others are made of. Those that can go wrong throw `Mistake`.
  class Terms : public Dataflow {
   public:
    /// Puts the value's code into a node.
    Item number(Value value, Status status = {});
    Item number(ColumnType type, std::string const& text, Status status = {}) {
      return number({type, text}, std::move(status));
    }
    /// Whether it is there and not 0.
    Ref holds(Item const& item);
    Status combined(Status const& a, Status const& b);

    /// A fault where the condition holds. Its message starts with `subject`.
    Ref fault_if(Ref const& condition, std::string const& cause);
    std::vector<std::string> const& fault_messages() const { return fault_messages_; }
    /// The worst fault of the list and of its items.
    Ref fault_of(Term const& term);

    std::optional<Item> member(Item const& item, std::string const& name);

    using Dataflow::substitute;
    Item substitute(Item item, Bindings const& bindings);
    /// The same list with other variables, for a loop within a loop over itself.
    Term renamed(Term term, std::string_view key);

    /// Whether the list is one loop, whose variable is the place of each item.
    static bool is_dense(Loops const& list) { return list.loops.size() == 1 && list.conditions.empty(); }
    /// The same list in that form, for which the indices of its items may be stored.
    Term dense(Term term);
    /// A dense list with an item for each cell of a `Stored`. `field` leads from a cell to the index in `term`.
    Term gathered(Term term, Ref const& stored, std::string_view field);

    Ref length(Loops const& list);
    /// The item in that place, which is missing if the list has none there. The status of the list is not in it.
    Item item_at(Term const& term, Ref const& place);
    Item item_found(Term const& term, Ref const& found);

    /// Gives all lists among the terms the same loops, and returns those as a term without an item. Lists of different
    /// origin are matched by place, and their lengths must agree.
    Term align(std::span<Term> terms);

    /// Names the operation that is being translated, in the messages of faults.
    std::string subject;

   private:
    std::vector<std::string> fault_messages_;
  };

  void require_number(Term const& term, std::string_view user);
  Loops const& require_list(Term const& term, std::string_view user);

  /// The variables of the loops, as the arguments of a call.
  std::string variables_of(Loops const& list);
}  // namespace sluice::detail
