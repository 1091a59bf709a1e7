#pragma once

#include "HeterogeneousCore/Framework/interface/Parameter.h"
#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

namespace sluice::detail {
  /// Sets the target's parameters. Refuses unknown keys, wrong types and missing values; `owner` names the target.
  void apply_settings(Section const& section, Configurable const& target, std::string const& owner);

  ParameterState* find_parameter(Configurable const& target, std::string_view key);
}  // namespace sluice::detail
