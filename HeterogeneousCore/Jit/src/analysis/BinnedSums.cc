#include "HeterogeneousCore/Jit/interface/BinnedSums.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "HeterogeneousCore/Jit/src/embedded/Binning.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    using arithmetic::WeightedBin;
    using detail::infinity, detail::not_a_number;

    constexpr std::size_t most_words = std::size_t{1} << 24;
    // These are part of the kernel's code.
    constexpr std::size_t most_listed_edges = 100'000;
    constexpr std::array axis_names{"x_", "y_", "z_"};

    /// A category has its value as both. What is in no bin and in no order has NaN.
    std::pair<double, double> edges_of(Axis const& axis, std::size_t slot) {
      auto const& edges = axis.edges;
      if (std::cmp_equal(slot + 1, axis.slots())) return {not_a_number, not_a_number};
      if (axis.kind == Axis::Kind::category) return {edges[slot], edges[slot]};
      return {slot == 0 ? -infinity : edges[slot - 1], slot == edges.size() ? infinity : edges[slot]};
    }

    template <class Sum>
    double rounded(TallyWords digits) {
      return detail::rounded_digits(digits.first(Sum::words), Sum::least_exponent);
    }
  }  // namespace

  Axis Axis::regular(Index bins, double low, double high) {
    detail::BinSlots const checked(bins, low, high);
    Axis axis{Kind::regular, {}};
    for (Index edge = 0; edge <= bins; ++edge) axis.edges.push_back(checked.range.edge(edge, bins));
    return axis;
  }

  Axis Axis::variable(std::vector<double> edges) {
    if (edges.size() < 2 || edges.size() > most_listed_edges)
      throw Error("an axis has from 2 to {} edges, not {}", most_listed_edges, edges.size());
    auto const fault = std::ranges::adjacent_find(edges, [](double a, double b) { return !(a < b); });
    if (fault != edges.end())
      throw Error("the edges of an axis must rise, but {} is followed by {}", fault[0], fault[1]);
    if (std::isinf(edges.front()) || std::isinf(edges.back()))
      throw Error("the edges of an axis must be finite; what lies beyond them is counted too");
    return {Kind::variable, std::move(edges)};
  }

  Axis Axis::of_categories(std::vector<std::int64_t> const& categories) {
    if (categories.empty() || categories.size() > most_listed_edges)
      throw Error("an axis has from 1 to {} categories, not {}", most_listed_edges, categories.size());
    std::set<std::int64_t> seen;
    for (auto const category : categories) {
      if (!seen.insert(category).second) throw Error("an axis has the category {} twice", category);
      if (std::abs(static_cast<double>(category)) >= 0x1p53)
        throw Error("the category {} has more than 53 bits", category);
    }
    return {Kind::category, {categories.begin(), categories.end()}};
  }

  BinnedSums::BinnedSums(std::vector<Axis> axes, bool is_weighted)
      : axes_(std::move(axes)), bins_(1), is_weighted_(is_weighted) {
    if (axes_.size() > axis_names.size()) throw Error("a histogram has at most three axes");
    for (auto const& axis : axes_) bins_ *= axis.slots();
    if (bins_ > most_words / words_per_bin()) {
      throw Error("a histogram {} weights has at most {} bins, counting those beyond its edges, and this has {}",
                  is_weighted ? "with" : "without", most_words / words_per_bin(), bins_);
    }
  }

  BinnedSums::BinnedSums(std::vector<std::string> row_names, bool is_weighted)
      : row_names_(std::move(row_names)), bins_(row_names_.size()), is_weighted_(is_weighted) {}

  std::size_t BinnedSums::words_per_bin() const { return is_weighted_ ? WeightedBin::words : 1; }

  TallyTable BinnedSums::table(TallyWords words) const {
    std::vector<std::vector<double>> edges(2 * axes_.size());
    std::vector<std::int64_t> counts;
    std::vector<double> weights;
    std::vector<double> squares;
    std::vector<double> own(edges.size());
    for (std::size_t bin = 0; bin < bins_; ++bin) {
      auto const sums = words.subspan(bin * words_per_bin());
      for (auto rest = bin, axis = axes_.size(); axis-- > 0; rest /= axes_[axis].slots())
        std::tie(own[2 * axis], own[2 * axis + 1]) = edges_of(axes_[axis], rest % axes_[axis].slots());
      if (sums[0] == 0 && std::ranges::any_of(own, [](double edge) { return std::isnan(edge); })) continue;
      for (std::size_t i = 0; i < own.size(); ++i) edges[i].push_back(own[i]);
      counts.push_back(static_cast<std::int64_t>(sums[0]));
      if (!is_weighted_) continue;
      weights.push_back(sums[0] == 0 ? 0 : rounded<WeightedBin::Weights>(sums.subspan(1)));
      squares.push_back(sums[0] == 0 ? 0
                                     : rounded<WeightedBin::Squares>(sums.subspan(1 + WeightedBin::Weights::words)));
    }
    TallyTable table{{}, {}, row_names_};
    auto const add = [&]<class T>(std::string name, std::vector<T>& cells) {
      table.schema.push_back({std::move(name), column_type_of<T>});
      table.columns.emplace_back(std::move(cells));
    };
    for (std::size_t i = 0; i < edges.size(); ++i)
      add(fmt::format("{}{}", axes_.size() > 1 ? axis_names[i / 2] : "", i % 2 == 0 ? "low" : "high"), edges[i]);
    add("count", counts);
    if (is_weighted_) {
      add("weight", weights);
      add("weight_squared", squares);
    }
    return table;
  }
}  // namespace sluice
