#include "HeterogeneousCore/Framework/interface/Parameter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  ParameterState::ParameterState(Configurable* owner, std::string parameter_key, ParameterValue initial,
                                 bool is_required, std::string text)
      : key(std::move(parameter_key)), description(std::move(text)), value(std::move(initial)), required(is_required) {
    owner->parameters.push_back(this);
  }

  std::string ParameterState::value_text() const {
    if (auto const* const text = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *text);
    return std::visit([](auto const& held) { return fmt::format("{}", held); }, value);
  }

  void ParameterState::reject(std::string_view rule) const {
    throw ConfigError("{}: {} is {}; {}", origin, key, value_text(), rule);
  }
}  // namespace sluice::detail
