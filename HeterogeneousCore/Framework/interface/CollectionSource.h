#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice {
  /// Which table of a `CollectionSource` an input is to read.
  struct TableChoice {
    std::string collection;            ///< As in `source.Muon`. Empty for plain `source`.
    std::string rows;                  ///< For plain `source`: what `rows_of` gives for the lists that the input reads.
    std::vector<std::string> scalars;  ///< The columns that it declares as `Scalar`.
    /// It is for an analysis alone, which takes each of the `event_columns` in the type that the input gives it.
    bool is_for_analysis = false;

    auto operator<=>(TableChoice const&) const = default;
  };

  /// A column of a source whose events have single values and collections.
  struct EventColumn {
    std::string name;     ///< As a table of plain `source` has it.
    std::string path;     ///< With its record before it, and '_' for each dot: `Jet_pt`.
    std::string rows;     ///< What `rows_of` gives for it.
    std::string counter;  ///< Of its lists, if the input has one.
  };

  /// A source whose events may have several collections, each with its own rows, and single values. It adds an
  /// `OpenOutput` for each that the job reads. All this comes after `prepare`, and before any survey.
  class SLUICE_API CollectionSource : public Source {
   public:
    /// If not, all inputs read its first output. Unless the job `will_run`, nothing may be taken from a pipe.
    virtual bool has_collections(bool will_run) = 0;

    /// The same text for columns that are known to have the same rows. Empty for a single value or an unknown name.
    virtual std::string rows_of(std::string const& column) = 0;

    /// All that hold numbers or text. Empty while the input is unknown, and nothing unless each row is an event.
    virtual std::optional<std::vector<EventColumn>> event_columns() { return std::nullopt; }

    /// Called once for each choice. Throws `ConfigError` if the input has no such collection.
    virtual OpenOutput const& add_table(TableChoice const& choice) = 0;

    /// If this is false by `open`, nothing can tell one event from another, so their runs and numbers need not be read.
    bool needs_identities = true;
  };
}  // namespace sluice
