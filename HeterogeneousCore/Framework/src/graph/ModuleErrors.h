#pragma once

#include <string>

#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// What the exception being handled says.
  std::string current_exception_text();

  /// Calls into a module outside any one event, and adds the module's name and `when` to what it throws.
  template <class Call>
  auto in_module(GraphModule const& module, Call call, std::string_view when = {}) {
    try {
      return call();
    } catch (ConfigError const& error) {
      throw ConfigError("module '{}'{}: {}", module.name, when, error.what());
    } catch (...) {
      throw Error("module '{}'{}: {}", module.name, when, current_exception_text());
    }
  }
}  // namespace sluice::detail
