#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  bool is_ptx(std::string_view text);

  struct PtxCall {
    std::string symbol;
    bool has_numba_convention;  ///< It returns a status, and takes the place for the result first.
  };

  /// Finds the program's function by its symbol, or else by its name within a mangled one. Throws `ConfigError` unless
  /// it takes and returns values of the signature's widths, which is all that PTX tells of their types.
  PtxCall find_call(Program const& program, std::string_view ptx);
}  // namespace sluice::detail
