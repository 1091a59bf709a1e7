#pragma once

#include <concepts>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Extent.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"

namespace sluice {
  namespace detail {
    struct BatchCells;
    struct RandomAccess;

    /// Gives up recording once, since the host has drawn from a generator that stands for all events.
    SLUICE_API void note_draw_on_host(BatchCells const& generators);

    struct PhiloxBlock {
      std::uint64_t low;
      std::uint64_t high;
    };

    /// Philox4x32-10. Earlier 32-bit words lie in lower bits.
    SLUICE_KERNEL PhiloxBlock philox(PhiloxBlock block, std::uint64_t key) {
      constexpr int rounds = 10;
      auto first_key = static_cast<std::uint32_t>(key);
      auto second_key = static_cast<std::uint32_t>(key >> 32);
      for (int round = 0; round < rounds; ++round) {
        std::uint64_t const first = std::uint64_t{0xd2511f53} * static_cast<std::uint32_t>(block.low);
        std::uint64_t const second = std::uint64_t{0xcd9e8d57} * static_cast<std::uint32_t>(block.high);
        block = {(second << 32) | (((second ^ block.low) >> 32) ^ first_key),
                 (first << 32) | (((first ^ block.high) >> 32) ^ second_key)};
        first_key += 0x9e3779b9;
        second_key += 0xbb67ae85;
      }
      return block;
    }

    /// The natural logarithm of a positive, finite `x` that is no denormal, to a few units in the last place.
    SLUICE_KERNEL float log_of_positive(float x) {
      constexpr std::int32_t root_of_half = 0x3f3504f3;
      constexpr std::int32_t exponent_unit = 1 << 23;
      constexpr float log_of_two = 0.693147181F;
      // A mantissa between the roots of 1/2 and of 2 keeps the series of atanh short.
      auto const bits = bit_cast<std::int32_t>(x);
      std::int32_t const exponent = (bits - root_of_half) >> 23;
      auto const mantissa = bit_cast<float>(bits - exponent * exponent_unit);
      float const t = (mantissa - 1) / (mantissa + 1);
      float const square = t * t;
      float const series = 1 + square * (1.0F / 3 + square * (1.0F / 5 + square * (1.0F / 7 + square * (1.0F / 9))));
      return static_cast<float>(exponent) * log_of_two + 2 * t * series;
    }
  }  // namespace detail

  /// Random numbers that depend only on the constructor's arguments, with the same bits on the host and the device.
  ///
  /// A copy repeats the draws of its original. So a kernel takes one by value, and draws from `stream(i)`.
  class Random {
   public:
    /// `file` is the place of the event's file among the inputs, since each file may number its events from 0.
    SLUICE_KERNEL Random(std::uint64_t seed, std::uint64_t run, std::uint64_t event, std::uint64_t module,
                         std::uint64_t file = 0)
        : Random(in_file(detail::philox(detail::philox({event, run}, seed), module), file)) {}

    /// An independent generator for each `i`, whatever this one has drawn. It has streams of its own.
    SLUICE_KERNEL Random stream(Index i) const {
      note_use();
      std::uint64_t state = stream_ + static_cast<std::uint32_t>(i);
      return Random({key_, detail::next_random(state)});
    }

    SLUICE_KERNEL std::uint32_t bits32() {
      constexpr unsigned words_per_block = 4;
      if (drawn_ % words_per_block == 0) {
        note_use();
        unread_ = detail::philox({drawn_ / words_per_block, stream_}, key_);
      }
      ++drawn_;
      // Shifted, not indexed, so that a GPU keeps the block in registers.
      auto const word = static_cast<std::uint32_t>(unread_.low);
      unread_ = {(unread_.low >> 32) | (unread_.high << 32), unread_.high >> 32};
      return word;
    }

    SLUICE_KERNEL std::uint64_t bits64() {
      std::uint64_t const low = bits32();
      return (std::uint64_t{bits32()} << 32) | low;
    }

    /// Uniform in [0, 1).
    template <class T = float>
      requires std::same_as<T, float> || std::same_as<T, double>
    SLUICE_KERNEL T uniform() {
      if constexpr (std::same_as<T, float>) {
        return static_cast<float>(bits32() >> 8) * 0x1p-24F;
      } else {
        return static_cast<double>(bits64() >> 11) * 0x1p-53;
      }
    }

    /// Each of 0 to `n - 1` with equal chance; 0 if `n` is not positive.
    template <std::integral T>
    SLUICE_KERNEL T below(T n) {
      if (n <= 1) return 0;
      auto const last = static_cast<std::uint64_t>(n - 1);
      std::uint64_t mask = last;
      for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
      while (true) {
        std::uint64_t const candidate = (mask >> 32 == 0 ? bits32() : bits64()) & mask;
        if (candidate <= last) return static_cast<T>(candidate);
      }
    }

    /// Normal with mean 0 and variance 1, by the polar method, which needs no trigonometry.
    SLUICE_KERNEL float normal() {
      while (true) {
        float const x = 2 * uniform() - 1;
        float const y = 2 * uniform() - 1;
        float const square = x * x + y * y;
        if (square > 0 && square < 1) return x * sqrt(-2 * detail::log_of_positive(square) / square);
      }
    }

   private:
    friend struct detail::RandomAccess;

    /// As `drawn_`, it says that `key_` leads to a generator for each event of a batch.
    static constexpr std::uint64_t of_batch = std::uint64_t{static_cast<std::uint32_t>(detail::batch_mark)} << 32;

    SLUICE_KERNEL void note_use() const {
#ifndef SLUICE_DEVICE_PASS
      if (drawn_ == of_batch) detail::note_draw_on_host(*reinterpret_cast<detail::BatchCells const*>(key_));
#endif
    }

    SLUICE_KERNEL explicit Random(detail::PhiloxBlock identity) : key_(identity.low), stream_(identity.high) {}

    /// The first file's events draw as events without a file do.
    SLUICE_KERNEL static detail::PhiloxBlock in_file(detail::PhiloxBlock identity, std::uint64_t file) {
      return file == 0 ? identity : detail::philox(identity, file);
    }

    std::uint64_t key_;
    std::uint64_t stream_;
    std::uint64_t drawn_ = 0;
    detail::PhiloxBlock unread_{};
  };
}  // namespace sluice
