#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace sluice::detail {
  struct SourceLine {
    std::string file;  ///< Empty if it is not known.
    int line = 0;
    bool is_launch = false;  ///< The kernel is all library code, so this is the line that launched it.
  };

  /// The calls in progress within one watched library. It is cheap to take, and slow to look up.
  struct CallStack {
    /// Those of this thread, in the library that holds `code`.
    explicit CallStack(void const* code);

    /// The innermost line that is in no header of Sluice's or of the system's.
    SourceLine users_line() const;

    auto operator<=>(CallStack const&) const = default;

    std::string library;
    std::vector<std::uintptr_t> offsets;
  };
}  // namespace sluice::detail
