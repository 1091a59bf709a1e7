#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// A mistake that verification has found in a module.
  struct Finding {
    enum class Kind {
      race,         ///< Two elements use the same memory at once, and one of them writes it.
      host_memory,  ///< A kernel uses memory that a GPU cannot reach.
      bounds,       ///< A kernel reaches outside what it was given.
      unwritten,    ///< Memory that nothing has written is read, or reaches an output.
      state,        ///< Something is carried from one event to another.
      order,        ///< A result depends on the order in which elements run.
      bits,         ///< A result depends on the compiler or the processor.
    };

    Kind kind;
    std::string module;
    std::string kernel;  ///< Empty if the mistake is in host code, or in no one kernel.
    std::string event;   ///< Like "run 1, event 7 (hits.csv:12)". The earliest that shows it.
    std::string file;    ///< Empty if no one line is to blame.
    int line = 0;
    std::string message;

    bool operator==(Finding const&) const = default;
  };

  /// Like "race" or "host memory".
  SLUICE_API std::string_view name_of(Finding::Kind kind);

  /// One line, which starts with the file and the line as a compiler's message does.
  SLUICE_API std::string describe(Finding const& finding);
}  // namespace sluice
