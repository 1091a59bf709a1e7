#pragma once

#include "HeterogeneousCore/Jit/src/embedded/Arithmetic.h"
#include "HeterogeneousCore/Kernel/interface/detail/UniformBins.h"

// Finding bins, and adding to the sums of a histogram.

#define SLUICE_CONSTANT_TABLE SLUICE_DETAIL_DEVICE constexpr

namespace sluice::arithmetic {
  /// How many of the rising edges lie at or below `x`. NaN lies above all.
  SLUICE_KERNEL Index edges_up_to(double const* edges, Index count, double x) {
    Index first = 0;
    for (; count > 1; count -= count / 2) first += x < edges[first + count / 2 - 1] ? 0 : count / 2;
    return first + (x < edges[first] ? 0 : 1);
  }

  /// As `UniformBins::slot_of`, but without a loop, so that vectors can run it: it compares with the nearest edge.
  SLUICE_KERNEL Index regular_slot(double x, detail::UniformBins range, Index bins) {
    double const place = rint((x - range.low) * (bins / (range.high - range.low)));
    double const positive = place < 0 ? 0 : place;
    double const nearest = bins < positive ? bins : positive;
    double const slot = nearest + (x < range.edge(nearest, bins) ? 0 : 1);
    return static_cast<Index>(slot < bins + 2 ? slot : bins + 2);  // NaN has come through all of that.
  }

  /// The nodes of a `LookupTable`, as numbers. One is a value, or else it chooses another node by one input.
  struct LookupNodes {
    // A node starts with its number of bins: 0 for a value, which follows, and negative for bins of equal width. Then
    // come the input, the edges or the two ends, and the node for below, for each bin and for above.
    static constexpr int head = 2;

    template <class... Inputs>
    SLUICE_KERNEL double at(Index root, Inputs... given) const {
      double const inputs[] = {given..., 0};
      auto const* node = numbers + root;
      while (node[0] != 0) {
        auto const bins = static_cast<Index>(abs(node[0]));
        double const x = inputs[static_cast<int>(node[1])];
        auto const* const edges = node + head;
        Index slot = bins + 1;
        if (node[0] > 0) {
          slot = edges_up_to(edges, bins + 1, x);
        } else if (x < edges[1]) {
          slot =
              x < edges[0] ? 0 : 1 + min(static_cast<Index>(bins * ((x - edges[0]) / (edges[1] - edges[0]))), bins - 1);
        }
        node = numbers + static_cast<Index>(edges[(node[0] > 0 ? bins + 1 : 2) + slot]);
      }
      return node[1];
    }

    double const* numbers;
  };

  /// Returns what the word held before. On the host, one thread runs all events of a batch.
  SLUICE_KERNEL std::int64_t add_to(std::int64_t& word, std::int64_t more) {
#ifdef SLUICE_DEVICE_PASS
    return atomic_add(word, more);
#else
    return (word += more) - more;
#endif
  }

  SLUICE_KERNEL void count_at(std::int64_t* word) {
#ifdef SLUICE_DEVICE_PASS
    detail::Gpu::count(*word);
#else
    ++*word;
#endif
  }

  /// Counts each item at the one of the `Words` that `word_of` gives for it, unless items `AreCut` and that is
  /// negative.
  template <Index Words, bool AreCut, class WordOf>
  SLUICE_KERNEL void count_each(std::int64_t* sums, Index first, Index end, WordOf word_of) {
#ifndef SLUICE_DEVICE_PASS
    // In steps, so that vectors find the bins, and no step has a branch that is taken at random. Entries that follow
    // each other go to different copies of a small histogram, or each would wait for the one before.
    constexpr Index step = 256;
    constexpr Index copies = 4;
    constexpr bool is_small = Words <= 1024;
    if (end - first >= step) {
      Index counts[is_small ? Words * copies : 1] = {};
      for (Index count = 0; first < end; first += count) {
        count = min(end - first, step);
        Index words[step];
#ifdef SLUICE_JIT
#pragma omp simd
#endif
        for (Index i = 0; i < count; ++i) words[i] = word_of(first + i) * copies + i % copies;
        Index kept = AreCut ? 0 : count;
        for (Index i = 0; AreCut && i < count; ++i) {
          Index const word = words[i];
          words[kept] = word;
          kept += word < 0 ? 0 : 1;
        }
        for (Index i = 0; i < kept; ++i) is_small ? ++counts[words[i]] : ++sums[words[i] / copies];
      }
      for (Index i = 0; is_small && i < Words * copies; ++i) sums[i / copies] += counts[i];
    }
#endif
    for (; first < end; ++first) {
      if (Index const word = word_of(first); word >= 0) count_at(sums + word);
    }
  }

  /// A sum of float64 as a fixed-point integer in digits of 32 bits, as in `ExactSum`. It spans only the exponents that
  /// weights have, since every bin of every batch has one.
  template <int LeastExponent, int GreatestExponent>
  struct WindowSum {
    static constexpr int least_exponent = LeastExponent;
    static constexpr int words = (GreatestExponent - 53 - LeastExponent) / 32 + 3;

    /// The value's size is below 2 to the greatest exponent. Its bits below the least are dropped.
    SLUICE_KERNEL static void add(std::int64_t* digits, double value) {
      constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;
      auto const bits = bit_cast<std::uint64_t>(value);
      int const position = static_cast<int>(bits >> 52 & 0x7FF) - 1075 - LeastExponent;
      std::uint64_t const significand = (hidden_bit | (bits & (hidden_bit - 1))) >> min(max(-position, 0), 63);
      int const shift = max(position, 0) % 32;
      std::uint64_t const rest = significand >> (32 - shift);
      std::uint32_t const parts[] = {static_cast<std::uint32_t>(significand << shift), static_cast<std::uint32_t>(rest),
                                     static_cast<std::uint32_t>(rest >> 32)};
      for (int i = 0; i < 3; ++i)
        add_to(digits[max(position, 0) / 32 + i], (value < 0 ? -1 : 1) * std::int64_t{parts[i]});
    }
  };

  /// The words of a bin with weights: its count, their sum, and that of their squares.
  struct WeightedBin {
    using Weights = WindowSum<-192, 128>;
    using Squares = WindowSum<-352, 256>;
    static constexpr int words = 1 + Weights::words + Squares::words;

    /// Returns 0, or else `fault` for a weight that cannot be summed, and one more if the bin has had so many entries
    /// in one batch that its digits might overflow.
    SLUICE_NOT_INLINED SLUICE_KERNEL static int add(std::int64_t* bin, bool has_weight, double weight, int fault) {
      if (!has_weight) return 0;
      if (!(abs(weight) < 0x1p128)) return fault;
      Weights::add(bin + 1, weight);
      Squares::add(bin + 1 + Weights::words, weight * weight);
      return add_to(*bin, 1) < max_index ? 0 : fault + 1;
    }
  };
}  // namespace sluice::arithmetic
