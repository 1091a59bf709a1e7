#pragma once

#include "HeterogeneousCore/Jit/src/expression/Syntax.h"
#include "HeterogeneousCore/Jit/src/lists/Term.h"

// What the language does with lists and objects. All of these throw `Mistake`.

namespace sluice::detail {
  // Elementwise.cc:

  /// An operator or a function of numbers, on each item of the lists among its operands.
  Term apply_to_items(Terms& terms, Node const& node, std::vector<Term> operands);
  /// For an operation that needs all its operands: aligns them, and has `make` give its item, to whose status it adds.
  Term map_items(Terms& terms, std::vector<Term> operands,
                 std::function<Item(std::vector<Item> const&, Status const& of_all)> const& make);
  Term fill_none(Terms& terms, Term const& value, Term const& stand_in);
  Term is_none(Terms& terms, Term term);
  /// One of two items, which are both numbers or both objects.
  Item choose_item(Terms& terms, Ref const& condition, Item const& taken, Item const& otherwise, bool is_lazy = false);

  // Subscripts.cc:

  Term masked(Terms& terms, Term const& list, Term const& mask);
  /// By a mask, a place, or a list of places.
  Term subscript(Terms& terms, Term const& list, Term const& key);
  Term slice(Terms& terms, Term const& list, std::optional<Term> const& begin, std::optional<Term> const& end);
  /// Each item's place in its list.
  Term places_in(Terms& terms, Term const& list);
  Term sorted(Terms& terms, Term const& list, Term const& key);

  // Reductions.cc:

  bool is_reduction(std::string_view name);
  Item reduce(Terms& terms, std::string_view name, Term const& list);
  Term best(Terms& terms, Term const& list, Term const& score);

  // Combinations.cc:

  Term join(Terms& terms, std::span<Term const> lists, bool adds_origin = true);
  /// One item of each list. One with the same of the `names` as an earlier one gives items further on in it.
  Term combinations(Terms& terms, std::span<Term const> lists, std::span<std::size_t const> names);
  Term nearest(Terms& terms, Term const& from, Term const& among);

  // FourVectors.cc:

  /// Whether an object's four-vector may depend on a member of that name.
  bool is_of_four_vector(std::string const& member);
  /// Whether every four-vector has a member of that name.
  bool follows_from_four_vector(std::string const& member);
  /// A member of the object, or else of its four-vector.
  Item member_of(Terms& terms, Item const& object, std::string const& name);
  /// Its code is a `FourVector`.
  Item vector_of(Terms& terms, Item const& object);
  /// An object with the members of that four-vector.
  Item as_object(Terms& terms, std::function<Item()> const& vector);
  /// The sum of the objects' four-vectors and of their charges.
  Item sum_of_objects(Terms& terms, std::vector<Item> const& objects);
  /// An operator, of whose operands at least one is an object.
  Item apply_to_objects(Terms& terms, Node const& node, std::vector<Item> const& operands);
  /// From an object, or from pt, eta, phi and mass.
  Item four_vector(Terms& terms, std::vector<Item> const& arguments);
  /// From two objects, or from the eta and phi of each.
  Item delta_r_squared(Terms& terms, std::vector<Item> const& arguments);
}  // namespace sluice::detail
