#include "plugins/IO/src/csv/DecimalMarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace sluice::io {
  namespace {
    bool is_ambiguous(Mark mark) { return mark == Mark::ambiguous_point || mark == Mark::ambiguous_comma; }
  }  // namespace

  std::optional<std::string> DecimalMarks::note(Example number,
                                                std::function<std::uint64_t(std::uint64_t)> const& line_in_file) {
    if (find(number.mark) != nullptr) return std::nullopt;
    for (auto const& earlier : firsts_) {
      if (is_comma(earlier.mark) != is_comma(number.mark) &&
          (is_ambiguous(earlier.mark) || is_ambiguous(number.mark))) {
        return fmt::format(
            "{} here and {} on line {} mix commas and points, so one may be a thousands separator; "
            "use one decimal mark and no thousands separators",
            excerpt(number.text), excerpt(earlier.text), line_in_file(earlier.line));
      }
    }
    firsts_.push_back(std::move(number));
    return std::nullopt;
  }

  DecimalMarks::Example const* DecimalMarks::unconfirmed(char separator) const {
    // Semicolons are what spreadsheets use where the comma is the decimal mark.
    return separator == ';' || find(Mark::comma) != nullptr ? nullptr : find(Mark::ambiguous_comma);
  }

  DecimalMarks::Example const* DecimalMarks::find(Mark mark) const {
    auto const found = std::ranges::find(firsts_, mark, &Example::mark);
    return found == firsts_.end() ? nullptr : &*found;
  }
}  // namespace sluice::io
