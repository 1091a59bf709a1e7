#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Tallies.h"

namespace sluice {
  /// One axis of a histogram. Each bin has its lower edge, and not its upper one.
  struct SLUICE_API Axis {
    enum class Kind { regular, variable, category };

    // These throw `Error` unless the bins make sense.
    static Axis regular(Index bins, double low, double high);
    static Axis variable(std::vector<double> edges);
    static Axis of_categories(std::vector<std::int64_t> const& categories);

    /// The bins, with a slot before them for what lies below, and two behind for what lies above and for NaN.
    /// Categories have only one more, for all other values.
    Index slots() const { return static_cast<Index>(edges.size()) + (kind == Kind::category ? 1 : 2); }

    Kind kind;
    std::vector<double> edges;  ///< Or the categories.
  };

  /// What an analysis fills into an `Accumulator`: a histogram of up to three axes, or the rows of a cutflow. Each bin
  /// has its count, and if it is weighted the exact sums of its weights and of their squares.
  class SLUICE_API BinnedSums {
   public:
    struct View {
      std::int64_t* words;
    };
    using Result = TallyTable;

    /// Has no bins yet.
    BinnedSums() = default;
    /// Throws `Error` if the bins are too many.
    BinnedSums(std::vector<Axis> axes, bool is_weighted);
    BinnedSums(std::vector<std::string> row_names, bool is_weighted);

    std::vector<Axis> const& axes() const { return axes_; }
    /// The bins follow each other in the words, with the last axis running fastest.
    std::size_t words_per_bin() const;

    // For the framework.
    std::size_t words() const { return bins_ * words_per_bin(); }
    View view(std::int64_t* words) const { return {words}; }
    Result result(TallyWords words) const { return table(words); }
    TallyTable table(TallyWords words) const;

   private:
    std::vector<Axis> axes_;
    std::vector<std::string> row_names_;
    std::size_t bins_ = 0;
    bool is_weighted_ = false;
  };
}  // namespace sluice
