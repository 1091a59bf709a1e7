#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/detail/ExactSum.h"
#include "HeterogeneousCore/Kernel/interface/detail/UniformBins.h"
#include "HeterogeneousCore/Table/interface/Table.h"

// What an `Accumulator` can hold. Each is a row of integer words that only ever get added to, so that the result has
// the same bits in whatever order events arrive. A kernel takes its `View`.

namespace sluice {
  namespace detail {
    /// The words of all batches so far, with room for any number of them.
    __extension__ using WideWord = __int128;

    /// The sum of digits of 32 bits, the lowest of which counts 2 to that power, rounded once.
    SLUICE_API double rounded_digits(std::span<WideWord const> digits, int least_exponent);

    /// The bins of a histogram, with slots for what lies in none.
    struct SLUICE_API BinSlots {
      BinSlots() = default;
      /// Throws `Error` unless they make sense.
      BinSlots(Index bin_count, double low, double high);

      Index slots() const { return bins + 3; }

      SLUICE_KERNEL Index slot_of(double x) const { return range.slot_of(x, bins); }

      Index bins = 0;
      UniformBins range{};
    };
  }  // namespace detail

  /// The sums of an accumulator's words, as 128-bit integers.
  using TallyWord = detail::WideWord;
  using TallyWords = std::span<TallyWord const>;

  /// An accumulator's result as a table.
  struct TallyTable {
    Schema schema;
    std::vector<std::variant<std::vector<std::int64_t>, std::vector<double>>> columns;
    std::vector<std::string> names = {};  ///< Of the rows, if they have any. They are written first, as `name`.
  };

  /// A sum of integers.
  struct SLUICE_API Counter {
    struct View {
      SLUICE_KERNEL void add(std::int64_t count = 1) const { atomic_add(*words, count); }
      static constexpr bool is_tally_view = true;
      std::int64_t* words;
    };
    using Result = std::int64_t;

    // For the framework.
    std::size_t words() const { return 1; }
    View view(std::int64_t* words) const { return {words}; }
    Result result(TallyWords words) const;
    TallyTable table(TallyWords words) const;
  };

  /// The exact sum of floating-point numbers, rounded once when it is read.
  struct SLUICE_API Total {
    struct View {
      SLUICE_KERNEL void add(double value) const { detail::ExactSum<double>::add(words, value); }
      static constexpr bool is_tally_view = true;
      std::int64_t* words;
    };
    using Result = double;

    // For the framework.
    std::size_t words() const { return detail::ExactSum<double>::words; }
    View view(std::int64_t* words) const { return {words}; }
    Result result(TallyWords words) const;
    TallyTable table(TallyWords words) const;
  };

  /// Counts in bins of equal width, each from its lower edge up to but without its upper one.
  class SLUICE_API Histogram {
   public:
    struct View {
      SLUICE_KERNEL void fill(double x) const { atomic_add(words[bins.slot_of(x)], 1); }
      template <std::integral T>
      SLUICE_KERNEL void fill(T x) const {
        fill(detail::rounded_down(x));
      }
      static constexpr bool is_tally_view = true;
      std::int64_t* words;
      detail::BinSlots bins;
    };

    struct Result {
      std::vector<std::int64_t> bins;
      std::int64_t below;
      std::int64_t above;
      std::int64_t nan;
    };

    /// Has no bins yet.
    Histogram() = default;
    Histogram(Index bins, double low, double high) : bins_(bins, low, high) {}

    // For the framework.
    std::size_t words() const { return bins_.bins == 0 ? 0 : bins_.slots(); }
    View view(std::int64_t* words) const { return {words, bins_}; }
    Result result(TallyWords words) const;
    TallyTable table(TallyWords words) const;

   private:
    detail::BinSlots bins_;
  };

  /// A histogram whose bins also hold the exact sums of their weights and of the weights' squares.
  class SLUICE_API WeightedHistogram {
    using Sum = detail::ExactSum<float>;
    static constexpr std::size_t slot_words = 1 + 2 * Sum::words;

   public:
    struct View {
      SLUICE_KERNEL void fill(double x, float weight) const {
        auto* const slot = words + bins.slot_of(x) * slot_words;
        atomic_add(*slot, 1);
        Sum::add(slot + 1, weight);
        Sum::add(slot + 1 + Sum::words, weight * weight);
      }
      template <std::integral T>
      SLUICE_KERNEL void fill(T x, float weight) const {
        fill(detail::rounded_down(x), weight);
      }
      static constexpr bool is_tally_view = true;
      std::int64_t* words;
      detail::BinSlots bins;
    };

    struct Bin {
      std::int64_t count;
      double weight;
      double weight_squared;
    };

    struct Result {
      std::vector<Bin> bins;
      Bin below;
      Bin above;
      Bin nan;
    };

    /// Has no bins yet.
    WeightedHistogram() = default;
    WeightedHistogram(Index bins, double low, double high) : bins_(bins, low, high) {}

    // For the framework.
    std::size_t words() const { return bins_.bins == 0 ? 0 : bins_.slots() * slot_words; }
    View view(std::int64_t* words) const { return {words, bins_}; }
    Result result(TallyWords words) const;
    TallyTable table(TallyWords words) const;

   private:
    std::vector<Bin> slots(TallyWords words) const;

    detail::BinSlots bins_;
  };
}  // namespace sluice
