#include "HeterogeneousCore/Table/interface/ComparedColumn.h"

namespace sluice {
  namespace {
    /// Starts with a control character, to stay apart from the names that people give.
    std::string_view compared_suffix(CutPrecision precision) {
      return precision == CutPrecision::float64 ? "\037compared in float64" : "\037compared in its own precision";
    }
  }  // namespace

  std::optional<ComparedColumn> ComparedColumn::named(std::string_view name) {
    for (auto const precision : {CutPrecision::float64, CutPrecision::column}) {
      auto const suffix = compared_suffix(precision);
      if (name.ends_with(suffix)) return {{std::string(name.substr(0, name.size() - suffix.size())), precision}};
    }
    return std::nullopt;
  }

  std::string ComparedColumn::name() const { return original + std::string(compared_suffix(precision)); }

  Schema without_compared(Schema schema) {
    std::erase_if(schema, [](Column const& column) { return ComparedColumn::named(column.name).has_value(); });
    return schema;
  }
}  // namespace sluice
