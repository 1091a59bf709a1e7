#include "HeterogeneousCore/Table/interface/NameIndex.h"

#include <algorithm>
#include <cstdint>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Text.h"

namespace sluice {
  namespace {
    enum class Likeness : std::uint8_t { none, with_unit, other_case, exact };

    /// Turns "weight (GeV)" and "x[cm]" into the bare name.
    std::string_view without_unit(std::string_view name) {
      auto const start = name.find_first_of("([");
      int depth = 0;
      for (auto at = start; at < name.size(); ++at) {
        depth += name[at] == '(' || name[at] == '[' ? 1 : name[at] == ')' || name[at] == ']' ? -1 : 0;
        // More after the unit means that this is a line of several names, split at the wrong separator.
        if (depth == 0) return at + 1 == name.size() ? trimmed(name.substr(0, start)) : name;
      }
      return name;
    }

    Likeness likeness(std::string_view name, std::string_view wanted) {
      name = trimmed(name);
      if (name == wanted) return Likeness::exact;
      if (equal_ignoring_case(name, wanted)) return Likeness::other_case;
      return equal_ignoring_case(without_unit(name), wanted) ? Likeness::with_unit : Likeness::none;
    }
  }  // namespace

  NameIndex::NameIndex(std::vector<std::string> const& names) : names_(names) {
    for (std::size_t field = 0; field < names.size(); ++field) {
      auto const name = trimmed(names[field]);
      alike_[lower_case(name)].push_back(field);
      if (auto const bare = without_unit(name); bare != name) alike_[lower_case(bare)].push_back(field);
    }
  }

  bool NameIndex::has(std::string_view wanted) const { return alike_.contains(lower_case(wanted)); }

  std::optional<std::size_t> NameIndex::find(std::string_view wanted, std::string_view where) const {
    auto const alike = alike_.find(lower_case(wanted));
    if (alike == alike_.end()) return std::nullopt;
    auto const& fields = alike->second;
    auto const closeness = [&](std::size_t field) { return likeness(names_[field], wanted); };
    auto const best = std::ranges::max_element(fields, {}, closeness);
    if (auto const rival = std::ranges::find(best + 1, fields.end(), closeness(*best), closeness);
        rival != fields.end()) {
      throw Error("{}: duplicate column '{}', in fields {} and {}; rename one", where, wanted, *best + 1, *rival + 1);
    }
    return *best;
  }
}  // namespace sluice
