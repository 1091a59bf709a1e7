#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/View.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::pixel {
  /// Which modules hold an event's hits, for the message that refuses it.
  class Crowding {
   public:
    /// An event with no more hits than these, in any module and in all, is searched without an estimate of the work.
    static constexpr Index usual_hits_in_module = 256;
    static constexpr Index usual_hits = 100'000;

    explicit Crowding(View<std::int64_t const> const& hits_in_modules)
        : hits_(hits_in_modules.begin(), hits_in_modules.end()), fullest_(hits_.size()) {
      std::iota(fullest_.begin(), fullest_.end(), 0);
      std::ranges::stable_sort(fullest_, std::greater(), [&](std::size_t module) { return hits_[module]; });
    }

    /// Collisions give the fullest module about ten times the hits of the median one, however many there are.
    std::size_t noisy_modules() const {
      constexpr std::int64_t noisy_ratio = 25;
      std::int64_t const median = hits_.empty() ? 0 : hits_[fullest_[fullest_.size() / 2]];
      std::int64_t const most = std::max<std::int64_t>(usual_hits_in_module, noisy_ratio * median);
      return std::ranges::count_if(hits_, [&](std::int64_t hits) { return hits > most; });
    }

    /// Names the fullest `count` modules, or the first of them if they are many.
    std::string describe(std::size_t count, std::vector<std::string> const& names) const {
      constexpr std::size_t most_named = 10;
      std::string text;
      for (std::size_t rank = 0; rank < std::min({count, most_named, fullest_.size()}); ++rank) {
        std::size_t const place = fullest_[rank];
        text += fmt::format("{}{} ({} hits)", rank > 0 ? "; " : "",
                            place < names.size() ? names[place] : fmt::format("module {}", place), hits_[place]);
      }
      return count > most_named ? fmt::format("{}; and {} more", text, count - most_named) : text;
    }

   private:
    std::vector<std::int64_t> hits_;
    std::vector<std::size_t> fullest_;
  };
}  // namespace sluice::pixel
