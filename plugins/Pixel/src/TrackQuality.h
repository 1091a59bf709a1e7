#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Tallies.h"

namespace sluice::pixel {
  /// For a `HostAccumulator`: efficiency, fakes, duplicates and resolution, in bins of one quantity.
  class TrackQuality {
   public:
    enum class Match : std::uint8_t { first, duplicate, fake };

    /// What lies outside the bins is not counted.
    struct View {
      void add_missed_target(double x) const;
      /// `residual` is the relative error of the track's pT.
      void add_found_target(double x, double residual) const;
      void add_track(double x, Match match) const;

      std::span<double const> edges;
      std::int64_t* words;
    };
    using Result = TallyTable;

    TrackQuality() = default;
    /// Each bin holds its lower edge, but not its upper one.
    explicit TrackQuality(std::vector<double> rising_edges) : edges_(std::move(rising_edges)) {}

    std::size_t words() const;
    View view(std::int64_t* words) const { return {edges_, words}; }
    Result result(TallyWords words) const { return table(words); }
    TallyTable table(TallyWords words) const;

   private:
    std::vector<double> edges_;
  };
}  // namespace sluice::pixel
