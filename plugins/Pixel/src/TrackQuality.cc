#include "plugins/Pixel/src/TrackQuality.h"

#include <algorithm>
#include <limits>

namespace sluice::pixel {
  namespace {
    /// A bin's words: these counts, and then a histogram of residuals, whose ends take all that lies beyond them.
    enum Word : std::uint8_t { targets, found, tracks, fakes, duplicates, first_residual };

    constexpr Index residual_bins = 1000;
    constexpr double residual_step = 0.002;
    constexpr std::size_t bin_words = first_residual + residual_bins;
    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

    void add(TrackQuality::View const& view, double x, Index word) {
      if (!(x >= view.edges.front() && x < view.edges.back())) return;
      auto const bin = std::ranges::upper_bound(view.edges, x) - view.edges.begin() - 1;
      atomic_add(view.words[bin * bin_words + word], 1);
    }

    /// Each step's residuals count as spread evenly over it. What lies in either end has no known value.
    double quantile(TallyWords bin, double share) {
      double left = share * static_cast<double>(bin[found]);
      for (Index step = 0; step < residual_bins - 1; ++step) {
        auto const count = static_cast<double>(bin[first_residual + step]);
        if (count > left) return step == 0 ? unknown : (step + left / count - residual_bins / 2.0) * residual_step;
        left -= count;
      }
      return unknown;
    }
  }  // namespace

  void TrackQuality::View::add_missed_target(double x) const { add(*this, x, targets); }

  void TrackQuality::View::add_found_target(double x, double residual) const {
    auto const step = saturating_cast<Index>(residual / residual_step + residual_bins / 2.0);
    add(*this, x, targets);
    add(*this, x, found);
    add(*this, x, first_residual + std::clamp(step, 0, residual_bins - 1));
  }

  void TrackQuality::View::add_track(double x, Match match) const {
    add(*this, x, tracks);
    if (match != Match::first) add(*this, x, match == Match::fake ? fakes : duplicates);
  }

  std::size_t TrackQuality::words() const { return edges_.empty() ? 0 : (edges_.size() - 1) * bin_words; }

  TallyTable TrackQuality::table(TallyWords words) const {
    TallyTable table;
    auto const add_column = [&](char const* name, auto cell_of) {
      std::vector<decltype(cell_of(0, words))> cells;
      for (std::size_t bin = 0; bin + 1 < edges_.size(); ++bin)
        cells.push_back(cell_of(bin, words.subspan(bin * bin_words)));
      table.schema.push_back({name, column_type_of<typename decltype(cells)::value_type>});
      table.columns.emplace_back(std::move(cells));
    };
    auto const count = [](Word word) {
      return [=](std::size_t, TallyWords bin) { return static_cast<std::int64_t>(bin[word]); };
    };
    auto const share = [](Word part, Word whole) {
      return [=](std::size_t, TallyWords bin) {
        return bin[whole] == 0 ? unknown : static_cast<double>(bin[part]) / static_cast<double>(bin[whole]);
      };
    };
    add_column("low", [&](std::size_t bin, TallyWords) { return edges_[bin]; });
    add_column("high", [&](std::size_t bin, TallyWords) { return edges_[bin + 1]; });
    add_column("targets", count(targets));
    add_column("found", count(found));
    add_column("efficiency", share(found, targets));
    add_column("pt_resolution", [](std::size_t, TallyWords bin) {
      return bin[found] < 2 ? unknown : (quantile(bin, 0.84) - quantile(bin, 0.16)) / 2;
    });
    add_column("pt_bias", [](std::size_t, TallyWords bin) { return quantile(bin, 0.5); });
    add_column("tracks", count(tracks));
    add_column("fakes", count(fakes));
    add_column("fake_rate", share(fakes, tracks));
    add_column("duplicates", count(duplicates));
    add_column("duplicate_rate", share(duplicates, tracks));
    return table;
  }
}  // namespace sluice::pixel
