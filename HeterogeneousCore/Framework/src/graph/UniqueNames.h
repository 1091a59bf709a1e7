#pragma once

#include <string>
#include <unordered_set>
#include <vector>

namespace sluice::detail {
  /// Names in the order in which they were first added.
  class UniqueNames {
   public:
    void add(std::vector<std::string> const& names) {
      for (auto const& name : names) {
        if (seen_.insert(name).second) in_order_.push_back(name);
      }
    }

    std::vector<std::string> const& in_order() const { return in_order_; }

   private:
    std::unordered_set<std::string> seen_;
    std::vector<std::string> in_order_;
  };
}  // namespace sluice::detail
