#include "HeterogeneousCore/Jit/interface/Lookup.h"

#include <array>
#include <cmath>

#include "HeterogeneousCore/Utilities/interface/Error.h"

// The layout is the one that `LookupNodes` reads.

namespace sluice {
  namespace {
    // They are part of the kernel's code.
    constexpr std::size_t most_numbers = 2'000'000;

    double bins_for(std::span<LookupTable::Node const> children) {
      if (children.size() < 3) throw Error("a lookup needs at least one bin");
      return static_cast<double>(children.size() - 2);
    }
  }  // namespace

  LookupTable::Node LookupTable::add(double bins, double input, std::span<double const> edges,
                                     std::span<Node const> children) {
    for (std::size_t i = 1; i < edges.size(); ++i) {
      if (!(edges[i - 1] < edges[i]))
        throw Error("its edges must rise, but {} is followed by {}", edges[i - 1], edges[i]);
    }
    root_ = static_cast<Node>(numbers_.size());
    numbers_.insert(numbers_.end(), {bins, input});
    numbers_.insert(numbers_.end(), edges.begin(), edges.end());
    numbers_.insert(numbers_.end(), children.begin(), children.end());
    if (numbers_.size() > most_numbers) throw Error("its table is too large: it has over {} numbers", most_numbers);
    return root_;
  }

  LookupTable::Node LookupTable::add_value(double value) {
    may_fail_ = may_fail_ || std::isnan(value);
    return add(0, value, {}, {});
  }

  LookupTable::Node LookupTable::add_bins(std::size_t input, std::span<double const> edges,
                                          std::span<Node const> children) {
    if (edges.size() + 1 != children.size())
      throw Error("it has {} edges, which do not fit its {} values", edges.size(), std::ssize(children) - 2);
    return add(bins_for(children), static_cast<double>(input), edges, children);
  }

  LookupTable::Node LookupTable::add_uniform_bins(std::size_t input, double low, double high,
                                                  std::span<Node const> children) {
    if (!std::isfinite(high - low)) throw Error("bins of equal width need finite ends");
    return add(-bins_for(children), static_cast<double>(input), std::array{low, high}, children);
  }
}  // namespace sluice
