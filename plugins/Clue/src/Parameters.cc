#include "plugins/Clue/src/Parameters.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace sluice::clue {
  namespace {
    constexpr std::size_t most_dimensions = 64;
    /// The cells of a period are counted in an `Index`.
    constexpr double longest_period = 1e9;

    // It lets any event of 31,623 hits pass, and a larger one with 1,000 hits in each of its tiles.
    constexpr PairLimit usual_pair_limit{.base = 500'000'000, .per_hit = 500};

    /// Squares of lengths must be normal float32 numbers.
    bool is_length(double value) { return value >= 1e-18 && value <= 1e18; }

    template <class Enum>
    Enum chosen(Parameter<std::string> const& parameter, std::initializer_list<std::string_view> names) {
      auto const* const found = std::ranges::find(names, *parameter);
      parameter.require(found != names.end(), fmt::format("it must be one of {}", fmt::join(names, ", ")));
      return static_cast<Enum>(found - names.begin());
    }
  }  // namespace

  std::vector<Dimension<double>> Parameters::checked_dimensions() const {
    auto const& names = *coordinates;
    coordinates.require(!names.empty() && names.size() <= most_dimensions,
                        fmt::format("it must name from 1 to {} columns", most_dimensions));
    for (auto const& name : names) {
      coordinates.require(std::ranges::count(names, name) == 1, fmt::format("it names '{}' twice", name));
      coordinates.require(name != "layer" && name != "weight",
                          fmt::format("the column '{}' has a meaning of its own; rename it in the reader", name));
    }
    for (auto const* const list : {&scales, &periods}) {
      list->require(!list->is_set() || (*list)->size() == names.size(),
                    fmt::format("it must have a number for each of the {} coordinates", names.size()));
    }
    std::vector<Dimension<double>> dimensions(names.size());
    auto const set_period = [&](auto const& parameter, std::size_t place, double period) {
      parameter.require(period == 0 || is_length(period), "it must be 0, or positive from 1e-18 to 1e18");
      parameter.require(period * dimensions[place].scale <= longest_period * *dc,
                        "a period must be at most a billion times dc");
      dimensions[place].period = period;
    };
    for (std::size_t place = 0; place < names.size(); ++place) {
      if (scales.is_set()) dimensions[place].scale = (*scales)[place];
      scales.require(is_length(dimensions[place].scale), "each must be positive, from 1e-18 to 1e18");
      if (periods.is_set()) set_period(periods, place, (*periods)[place]);
    }
    for (auto const& [name, period] : {std::pair("x", &period_x), std::pair("y", &period_y)}) {
      if (**period == 0) continue;
      auto const found = std::ranges::find(names, name);
      period->require(found != names.end(), fmt::format("'{}' is not among the coordinates; use periods", name));
      period->require(!periods.is_set(), "periods is set too; give it there");
      set_period(*period, found - names.begin(), **period);
    }
    return dimensions;
  }

  Weighting Parameters::checked_weighting() const {
    auto const shape = chosen<Weighting::Shape>(kernel, {"flat", "gaussian", "exponential"});
    neighbour_weight.require(std::isfinite(*neighbour_weight), "it must be finite");
    if (kernel_width.is_set()) {
      kernel_width.require(is_length(*kernel_width), "it must be positive, from 1e-18 to 1e18");
      kernel_width.require(shape != Weighting::Shape::flat, "a flat kernel has no width; set kernel too");
    }
    kernel_mean.require(std::isfinite(*kernel_mean), "it must be finite");
    kernel_mean.require(*kernel_mean == 0 || shape == Weighting::Shape::gaussian, "only a gaussian kernel has a mean");
    return {shape, *neighbour_weight, *kernel_mean, kernel_width.is_set() ? *kernel_width : *dc};
  }

  Settings Parameters::checked() const {
    dc.require(is_length(*dc), "it must be positive, from 1e-18 to 1e18");
    for (auto const* const length : {&seed_distance, &outlier_distance})
      length->require(**length == 0 || is_length(**length), "it must be 0, or positive from 1e-18 to 1e18");
    rhoc.require(std::isfinite(*rhoc), "it must be finite");
    max_pairs.require(*max_pairs >= 0, "it must not be negative");
    return {.dimensions = checked_dimensions(),
            .metric = chosen<Metric>(metric, {"euclidean", "manhattan", "chebyshev"}),
            .weighting = checked_weighting(),
            .dc = *dc,
            .rhoc = *rhoc,
            .seed_distance = seed_distance.is_set() ? *seed_distance : *dc,
            .outlier_distance = outlier_distance.is_set() ? *outlier_distance : 2 * *dc,
            .pair_limit = max_pairs.is_set() ? PairLimit{*max_pairs, 0} : usual_pair_limit};
  }
}  // namespace sluice::clue
