#include "plugins/IO/src/csv/CommentedHeader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/Number.h"
#include "plugins/IO/src/csv/TopLines.h"

namespace sluice::io {
  namespace {
    bool is_prose(Record const& record) {
      constexpr auto prose_words = std::to_array<std::string_view>(
          {"and", "are", "as", "by", "for", "from", "in", "is", "of", "on", "or", "per", "the", "to", "vs", "with"});
      return std::ranges::any_of(record.cells, [&](std::string const& cell) {
        return is_number(cell) || (record.separator == blanks && std::ranges::count(prose_words, lower_case(cell)) > 0);
      });
    }

    void keep_best(std::optional<CommentedHeader>& best, std::string_view text, bool labelled, Schema const& schema) {
      std::vector<Record> readings;
      readings.reserve(separators.size());
      for (auto const separator : separators) readings.push_back(split_record(text, separator));
      if (schema.empty()) readings = {likeliest(readings)};
      for (auto& names : readings) {
        auto const match = schema.empty() ? NameMatch{.complete = true} : match_names(names.cells, schema);
        bool const plausible = schema.empty() ? !best && names.filled() > 0 : match.sufficient || match.known > 1;
        if (plausible && (!best || match.known > best->match.known) && !is_prose(names)) {
          best = {.names = std::move(names), .match = match, .labelled = labelled};
        }
      }
    }
  }  // namespace

  std::optional<CommentedHeader> CommentedHeader::read(std::string_view line, Schema const& schema) {
    line.remove_prefix(line.find_first_not_of("# \t"));
    std::optional<CommentedHeader> best;
    if (auto const label_end = line.find(": "); label_end != std::string_view::npos) {
      keep_best(best, line.substr(label_end + 1), true, schema);
    }
    keep_best(best, line, false, schema);
    return best;
  }

  bool CommentedHeader::heads(Record const& first_row, std::string_view where) const {
    bool const is_word_list = names.separator == blanks;
    if (names.filled() != first_row.filled()) {
      // A plain list of the columns is meant as a header, so it is the row that is wrong.
      return match.sufficient && (match.complete || (!labelled && !is_word_list));
    }
    if (is_word_list && first_row.separator != blanks && !match.complete && match.known < names.filled()) {
      throw Error("{}: cannot tell whether this comment is the header; separate its names as the rows do, or remove it",
                  where);
    }
    return true;
  }
}  // namespace sluice::io
