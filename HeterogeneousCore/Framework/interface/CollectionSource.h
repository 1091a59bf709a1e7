#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice {
  /// Which table of a `CollectionSource` an input is to read.
  struct TableChoice {
    std::string collection;            ///< As in `source.Muon`. Empty for plain `source`.
    std::string rows;                  ///< For plain `source`: what `rows_of` gives for the lists that the input reads.
    std::vector<std::string> scalars;  ///< The columns that it declares as `Scalar`.

    auto operator<=>(TableChoice const&) const = default;
  };

  /// A source whose events may have several collections, each with its own rows, and single values. It adds an
  /// `OpenOutput` for each that the job reads. All this comes after `prepare`, and before any survey.
  class SLUICE_API CollectionSource : public Source {
   public:
    /// If not, all inputs read its first output. Unless the job `will_run`, nothing may be taken from a pipe.
    virtual bool has_collections(bool will_run) = 0;

    /// The same text for columns that are known to have the same rows. Empty for a single value or an unknown name.
    virtual std::string rows_of(std::string const& column) = 0;

    /// Called once for each choice. Throws `ConfigError` if the input has no such collection.
    virtual OpenOutput const& add_table(TableChoice const& choice) = 0;
  };
}  // namespace sluice
