#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/IO/src/csv/Record.h"

namespace sluice::io {
  struct Place {
    std::size_t offset = 0;
    std::uint64_t line = 1;
  };

  /// Goes down the whole lines at the top of a file, in search of its header.
  class TopLines {
   public:
    enum class Kind : std::uint8_t { content, comment, filler };

    TopLines(std::string_view text, std::string_view name);

    Place here() const { return here_; }
    bool at_end() const { return here_.offset >= text_.size(); }
    /// The current line, without its end.
    std::string_view line() const;

    /// Of the current line. Throws if it is not CSV text. With `takes_declaration`, a line like sep=; is a filler that
    /// sets the separators.
    Kind classify(bool takes_declaration);

    /// Those that the file may have, in order of preference.
    std::vector<char> const& separators() const { return separators_; }

    /// Steps over a record of `bytes` bytes and its line end.
    void pass(std::size_t bytes) { here_ = after(here_, bytes); }
    Place after(Place place, std::size_t bytes) const;

    /// For messages.
    std::string where(Place place) const;

   private:
    std::string_view text_;
    std::string_view name_;
    std::vector<char> separators_{io::separators.begin(), io::separators.end()};
    Place here_;
  };

  std::size_t count_numbers(Record const& record);

  /// Of the readings of one line, with the separators in order of preference, the one that is likeliest to be meant.
  Record const& likeliest(std::vector<Record> const& readings);
}  // namespace sluice::io
