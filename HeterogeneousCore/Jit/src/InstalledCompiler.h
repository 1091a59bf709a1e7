#pragma once

#include <optional>

#include "HeterogeneousCore/Jit/src/Compiler.h"

namespace sluice::detail {
  /// A compiler that is a program of the machine.
  struct InstalledCompiler {
    /// None if the command does not run.
    static std::optional<InstalledCompiler> find(std::vector<std::string> const& command);

    /// The bytes of the file that it makes. `target` is for messages.
    std::string compile(Program const& program, std::string_view target, std::vector<std::string> const& options,
                        std::vector<std::string> const& libraries = {}) const;

    std::vector<std::string> command;
    std::string version;
  };
}  // namespace sluice::detail
