#include "HeterogeneousCore/Framework/interface/Tallies.h"

#include <algorithm>
#include <cmath>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    using detail::WideWord;

    constexpr Index most_bins = 1 << 20;
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

    /// The digits of `sign` times the sum, with all carries passed on. Empty if that is negative.
    std::vector<std::uint32_t> carried(TallyWords digits, int sign) {
      std::vector<std::uint32_t> result;
      WideWord carry = 0;
      for (std::size_t i = 0; i < digits.size() + sizeof(WideWord) / sizeof(std::uint32_t); ++i) {
        if (i < digits.size()) carry += sign * digits[i];
        result.push_back(static_cast<std::uint32_t>(carry));
        carry >>= 32;
      }
      return carry < 0 ? std::vector<std::uint32_t>() : result;
    }

    template <class Float>
    double rounded_sum(TallyWords words) {
      using Sum = detail::ExactSum<Float>;
      if (words[Sum::digits] != 0) return words[Sum::digits + 1] != 0 ? not_a_number : infinity;
      if (words[Sum::digits + 1] != 0) return -infinity;
      return detail::rounded_digits(words.first(Sum::digits), Sum::least_exponent);
    }

    /// A row for each bin, and for what fell below and above. NaN gets one only if there was any.
    TallyTable binned_table(detail::BinSlots const& bins, std::vector<std::int64_t> counts) {
      std::vector<double> low{-infinity};
      for (Index bin = 0; bin <= bins.bins; ++bin) low.push_back(bins.range.edge(bin, bins.bins));
      std::vector high(low.begin() + 1, low.end());
      high.push_back(infinity);
      if (counts.back() == 0) counts.pop_back();
      low.resize(counts.size(), not_a_number);
      high.resize(counts.size(), not_a_number);
      return {{{"low", ColumnType::float64}, {"high", ColumnType::float64}, {"count", ColumnType::int64}},
              {std::move(low), std::move(high), std::move(counts)}};
    }

    template <class Result, class Slot>
    Result split_slots(std::vector<Slot> const& slots) {
      return {{slots.begin() + 1, slots.end() - 2}, slots.front(), slots[slots.size() - 2], slots.back()};
    }

    std::vector<std::int64_t> narrowed(TallyWords words) { return {words.begin(), words.end()}; }
  }  // namespace

  double detail::rounded_digits(TallyWords words, int least_exponent) {
    auto digits = carried(words, 1);
    bool const negative = digits.empty();
    if (negative) digits = carried(words, -1);
    // Past 64 bits, all that matters for rounding is whether anything is left.
    WideWord leading = 0;
    for (; !digits.empty() && leading >> 64 == 0; digits.pop_back()) leading = leading << 32 | digits.back();
    if (std::ranges::any_of(digits, [](std::uint32_t digit) { return digit != 0; })) leading |= 1;
    int const exponent = static_cast<int>(digits.size()) * 32 + least_exponent;
    return std::ldexp(static_cast<double>(negative ? -leading : leading), exponent);
  }

  detail::BinSlots::BinSlots(Index bin_count, double low, double high) : bins(bin_count), range{low, high} {
    if (bins < 1 || bins > most_bins) throw Error("a histogram has from 1 to {} bins, not {}", most_bins, bins);
    double const width = (high - low) / bins;
    if (!(std::isnormal(width) && std::isfinite((high - low) * bins) && width > 0x1p-48 * max(abs(low), abs(high)))) {
      throw Error(
          "a histogram cannot have {} bins from {} to {}: its edges must be finite and rise, also when rounded to "
          "float64",
          bins, low, high);
    }
  }

  Counter::Result Counter::result(TallyWords words) const {
    if (words[0] < INT64_MIN || words[0] > INT64_MAX) throw Error("a counter has passed the range of 64 bits");
    return static_cast<Result>(words[0]);
  }

  TallyTable Counter::table(TallyWords words) const {
    return {{{"count", ColumnType::int64}}, {std::vector{result(words)}}};
  }

  Total::Result Total::result(TallyWords words) const { return rounded_sum<double>(words); }

  TallyTable Total::table(TallyWords words) const {
    return {{{"sum", ColumnType::float64}}, {std::vector{result(words)}}};
  }

  Histogram::Result Histogram::result(TallyWords words) const { return split_slots<Result>(narrowed(words)); }

  TallyTable Histogram::table(TallyWords words) const { return binned_table(bins_, narrowed(words)); }

  std::vector<WeightedHistogram::Bin> WeightedHistogram::slots(TallyWords words) const {
    std::vector<Bin> all;
    for (; !words.empty(); words = words.subspan(slot_words)) {
      all.push_back({static_cast<std::int64_t>(words[0]), rounded_sum<float>(words.subspan(1)),
                     rounded_sum<float>(words.subspan(1 + Sum::words))});
    }
    return all;
  }

  WeightedHistogram::Result WeightedHistogram::result(TallyWords words) const {
    return split_slots<Result>(slots(words));
  }

  TallyTable WeightedHistogram::table(TallyWords words) const {
    auto all = slots(words);
    auto const column = [&]<class T>(T Bin::* member) {
      std::vector<T> cells(all.size());
      std::ranges::transform(all, cells.begin(), member);
      return cells;
    };
    auto table = binned_table(bins_, column(&Bin::count));
    if (all.back().count == 0) all.pop_back();
    table.schema.push_back({"weight", ColumnType::float64});
    table.columns.emplace_back(column(&Bin::weight));
    table.schema.push_back({"weight_squared", ColumnType::float64});
    table.columns.emplace_back(column(&Bin::weight_squared));
    return table;
  }
}  // namespace sluice
