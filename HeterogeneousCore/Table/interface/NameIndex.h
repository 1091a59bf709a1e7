#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// Finds a column among the names that people give theirs: in any letter case, and with a unit, as in "Weight (GeV)".
  /// The time does not grow with the number of names, which must outlive it.
  class SLUICE_API NameIndex {
   public:
    explicit NameIndex(std::vector<std::string> const& names);

    bool has(std::string_view wanted) const;

    /// The place of the name that comes closest. Throws if two come as close; `where` starts that message.
    std::optional<std::size_t> find(std::string_view wanted, std::string_view where) const;

    std::vector<std::string> const& names() const { return names_; }

   private:
    std::vector<std::string> const& names_;
    /// By name in lower case, both with its unit and without.
    std::unordered_map<std::string, std::vector<std::size_t>> alike_;
  };
}  // namespace sluice
