#pragma once

#include <string>

namespace sluice::detail {
  struct SourceLine {
    std::string file;  ///< Empty if it is not known.
    int line = 0;
    bool is_launch = false;  ///< The running kernel is all library code, so this is the line that launched it.
  };

  /// The innermost line on the calling thread's stack that is in no header of Sluice's or of the system's.
  SourceLine calling_line();
}  // namespace sluice::detail
