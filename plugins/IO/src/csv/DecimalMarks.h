#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  /// Decides from all of a file's numbers whether the likes of 1,234 and 1.234 were rightly read as fractions.
  class DecimalMarks {
   public:
    struct Example {
      Mark mark;
      std::string text;
      std::uint64_t line;
    };

    /// Takes numbers in the order of the file. Returns the cause if this one casts doubt on itself or an earlier one.
    /// That names a line as `line_in_file` gives it.
    std::optional<std::string> note(Example number, std::function<std::uint64_t(std::uint64_t)> const& line_in_file);

    /// At the end of a file: a number like 1,234, if nothing showed its comma to be a decimal mark.
    Example const* unconfirmed(char separator) const;

   private:
    Example const* find(Mark mark) const;

    std::vector<Example> firsts_;
  };
}  // namespace sluice::io
