#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "plugins/IO/src/csv/TopLines.h"

namespace sluice::io {
  /// The top lines of a file of which no column's name is known, by how many cells and numbers they have.
  class LineShapes {
   public:
    struct Shape {
      std::size_t cells = 0;
      std::size_t filled = 0;
      std::size_t numbers = 0;
    };

    struct Line {
      Place place;
      char separator;                ///< The likeliest.
      std::map<char, Shape> shapes;  ///< Under each separator.

      Shape shape() const { return shapes.at(separator); }
    };

    void add(Place place, std::vector<Record> const& readings, char separator);

    bool has_enough() const;
    std::span<Line const> lines() const { return lines_; }

    /// The line of words whose shape most lines below it have, or null.
    Line const* header() const;

   private:
    std::vector<Line> lines_;
  };
}  // namespace sluice::io
