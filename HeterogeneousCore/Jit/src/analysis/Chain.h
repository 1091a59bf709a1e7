#pragma once

#include <set>

#include "HeterogeneousCore/Jit/interface/AnalysisStep.h"

namespace sluice::detail {
  /// One thing that a step adds to its chain, which is the list of links from there back to its start.
  struct Link {
    enum class Kind {
      step,  ///< Starts each step, and has its lookups.
      definition,
      condition,
      collection  ///< The members of the collection `name` go by their own names, as after `input = "step.Jet"`.
    };

    bool holds_in(std::string const& wanted) const { return variation.empty() || variation == wanted; }

    Kind kind;
    std::shared_ptr<Link const> before;
    AnalysisStep const* step = nullptr;
    Expression const* expression = nullptr;
    std::string name = {};       ///< With '_' for each dot.
    bool names_member = false;   ///< It was written with a dot.
    std::string variation = {};  ///< Unless this is empty, it holds only there.
  };

  using Chain = std::shared_ptr<Link const>;

  std::string with_underscores(std::string name);
  /// Whether the name is that of a member of `object`, as `Jet_pt` is of `Jet`.
  bool is_within(std::string_view name, std::string_view object);
  /// Whether the name is that of the collection's counter, as `nJet` and `NJet` are.
  bool counts(std::string_view name, std::string_view collection);

  /// All that may be looked up in a chain's input, found from the text alone.
  struct Reach {
    void add(Expression const& expression);
    /// Goes back through the chain, from what is wanted at its end. Its conditions are wanted too, if it `cuts`.
    void follow(Chain const& chain, std::string const& variation, bool cuts,
                std::function<bool(std::string const&)> const& is_in_input);

    std::set<std::string> names = {};
    std::set<std::string> members = {};  ///< Of whichever object.
    bool takes_all_members = false;
    bool is_varied = false;  ///< Some of it may differ in the variation that was followed.
  };
}  // namespace sluice::detail
