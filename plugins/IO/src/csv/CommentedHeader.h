#pragma once

#include <optional>
#include <string_view>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/csv/Record.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  /// A comment that may be the header, as numpy.savetxt writes it. The first row decides whether it is.
  struct CommentedHeader {
    Record names;
    NameMatch match;
    bool labelled = false;  ///< The names follow a label, as in "# columns: x y".

    /// Reads the comment `line`, with its line end. Gives nothing for prose.
    static std::optional<CommentedHeader> read(std::string_view line, Schema const& schema);

    /// Whether this is the header of `first_row`. Throws, naming `where`, if that cannot be told.
    bool heads(Record const& first_row, std::string_view where) const;
  };
}  // namespace sluice::io
