#pragma once

#include <string>

#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// What the exception being handled says.
  std::string current_exception_text();

  /// Calls into a module outside any one event, and adds the module's name to what it throws.
  template <class Call>
  auto in_module(PipelineModule const& module, Call call) {
    try {
      return call();
    } catch (ConfigError const& error) {
      throw ConfigError("module '{}': {}", module.name, error.what());
    } catch (...) {
      throw Error("module '{}': {}", module.name, current_exception_text());
    }
  }
}  // namespace sluice::detail
