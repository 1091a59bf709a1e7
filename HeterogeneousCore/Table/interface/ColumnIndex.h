#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// `find_column` in constant time, for code that looks up many columns. The schema may grow at its end meanwhile.
  class ColumnIndex {
   public:
    explicit ColumnIndex(Schema const& schema) : schema_(&schema) {}

    std::optional<std::size_t> find(std::string const& name) {
      for (; indexed_ < schema_->size(); ++indexed_) places_.try_emplace((*schema_)[indexed_].name, indexed_);
      auto const found = places_.find(name);
      return found == places_.end() ? std::nullopt : std::optional(found->second);
    }

   private:
    Schema const* schema_;
    std::unordered_map<std::string, std::size_t> places_;
    std::size_t indexed_ = 0;
  };
}  // namespace sluice
