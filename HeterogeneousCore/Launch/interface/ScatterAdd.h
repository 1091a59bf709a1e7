#pragma once

#include <cstdint>

#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"

// Each bin's values are added as integers, whose sum depends on no order. A first pass finds the bin's largest value,
// which sets the unit of those integers.

namespace sluice {
  namespace detail {
    /// The sum of one bin while it is built. All zeros is the empty one.
    template <std::floating_point T>
    struct ScatterBin {
      using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      static constexpr int words = sizeof(T) / 4;
      static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
      static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
      static constexpr Bits infinity = Bits{2 * bias + 1} << fraction_bits;

      SLUICE_KERNEL static Bits magnitude(T value) { return bit_cast<Bits>(value) & (~Bits{0} >> 1); }
      SLUICE_KERNEL static double two_to(int power) { return bit_cast<double>(std::uint64_t(power + 1023) << 52); }

      /// In two steps for a double, since that power of two may not be one itself.
      SLUICE_KERNEL static double scaled(double value, int power) {
        return words == 1 ? value * two_to(power) : value * two_to(power / 2) * two_to(power - power / 2);
      }

      /// Times two to this power, the bin's values are below 2^`bits`.
      SLUICE_KERNEL int scale(int bits) const { return bits + bias - 1 - static_cast<int>(largest >> fraction_bits); }

      template <bool Atomic>
      SLUICE_KERNEL void measure(T value) {
        Bits const size = magnitude(value);
        // Only the exponent counts, so with a full fraction it is seldom raised.
        Bits const raised = size | ((Bits{1} << fraction_bits) - 1);
        if constexpr (Atomic) {
          if (size > atomic_load(largest)) atomic_max(largest, raised);
        } else if (size > largest) [[unlikely]] {
          largest = raised;
        }
      }

      template <bool Atomic>
      SLUICE_KERNEL void add(T value, int bits) {
        auto const add_to = [](std::int64_t& word, std::int64_t part) {
          if constexpr (Atomic) {
            if (part != 0) atomic_add(word, part);
          } else {
            word += part;
          }
        };
        if (largest >= infinity) [[unlikely]] {
          // Then the word notes the signs of the infinities, and NaN counts as both.
          if (magnitude(value) >= infinity) atomic_or(sum[0], value > 0 ? 1 : value < 0 ? 2 : 3);
          return;
        }
        double const units = scaled(value, scale(bits));
        auto const whole = static_cast<std::int64_t>(units);
        add_to(sum[0], whole);
        if constexpr (words == 2) {
          add_to(sum[1], static_cast<std::int64_t>((units - static_cast<double>(whole)) * two_to(bits)));
        }
      }

      SLUICE_KERNEL double total(int bits) const {
        using Limits = std::numeric_limits<double>;
        if (largest >= infinity)
          return sum[0] == 1 ? Limits::infinity() : sum[0] == 2 ? -Limits::infinity() : Limits::quiet_NaN();
        if constexpr (words == 1) {
          return scaled(static_cast<double>(sum[0]), -scale(bits));
        } else {
          std::int64_t const carry = sum[1] / (std::int64_t{1} << bits);
          auto const rest = static_cast<double>(sum[1] - carry * (std::int64_t{1} << bits));
          return scaled(static_cast<double>(sum[0] + carry) + rest * two_to(-bits), -scale(bits));
        }
      }

      std::int64_t sum[words];
      Bits largest;
    };

    /// The bits that each of that many values may have, if their sum is to fit a word.
    SLUICE_KERNEL int bits_for_each(Index count) {
      auto const exponent = static_cast<int>(bit_cast<std::uint64_t>(static_cast<double>(max(count, 1))) >> 52) - 1023;
      return 61 - exponent;
    }

    /// `has_bin` is null in the second pass.
    template <class Given, class Use>
    SLUICE_KERNEL void in_its_bin(Given const& given, Index bins, Check const* has_bin, Use use) {
      using std::get;
      auto const bin = static_cast<std::int64_t>(get<0>(given));
      static_assert(std::is_integral_v<std::remove_cvref_t<decltype(get<0>(given))>>, "a bin is an integer");
      if (static_cast<std::uint64_t>(bin) < static_cast<std::uint64_t>(bins)) [[likely]] {
        use(static_cast<Index>(bin), get<1>(given));
      } else if (has_bin && bin >= 0) {
        has_bin->fail(bin);
      }
    }

    template <class T>
    SLUICE_KERNEL void clear_bin(Index bin, View<ScatterBin<T>> bins) {
      bins[bin] = {};
    }

    template <class T, class F>
    SLUICE_KERNEL void measure_bins(Index i, F f, Check has_bin, View<ScatterBin<T>> bins) {
      in_its_bin(f(i), bins.size(), &has_bin, [&](Index bin, T value) { bins[bin].template measure<true>(value); });
    }

    template <class T, class F>
    SLUICE_KERNEL void add_to_bins(Index i, Extent size, F f, View<ScatterBin<T>> bins) {
      int const bits = bits_for_each(resolve(size));
      in_its_bin(f(i), bins.size(), nullptr, [&](Index bin, T value) { bins[bin].template add<true>(value, bits); });
    }

    /// Both passes by one thread, which needs no atomics.
    template <class T, class F>
    SLUICE_KERNEL void fill_bins_serially(Index, Extent size, F f, Check has_bin, View<ScatterBin<T>> bins) {
      Index const count = resolve(size);
      Index const room = bins.size();
      int const bits = bits_for_each(count);
      auto const pass = [&](auto use) {
        constexpr Index unrolled = 4;
        Index i = 0;
        for (; count - i >= unrolled; i += unrolled) {
          for (Index step = 0; step < unrolled; ++step) in_its_bin(f(i + step), room, &has_bin, use);
        }
        for (; i < count; ++i) in_its_bin(f(i), room, &has_bin, use);
      };
      pass([&](Index bin, T value) { bins[bin].template measure<false>(value); });
      pass([&](Index bin, T value) { bins[bin].template add<false>(value, bits); });
    }

    template <class T>
    SLUICE_KERNEL void store_bin(Index bin, Extent size, View<ScatterBin<T> const> bins, View<T> sums) {
      sums[bin] = static_cast<T>(bins[bin].total(bits_for_each(resolve(size))));
    }

    struct ReadPair {
      template <class Bin, class T>
      SLUICE_KERNEL auto operator()(Index i, View<Bin> const& bins, View<T> const& values) const {
        return Values<std::remove_const_t<Bin>, std::remove_const_t<T>>(bins[i], values[i]);
      }
    };
  }  // namespace detail

  /// `sums[b]` becomes the sum of the values whose bin is `b`, whatever their order. `f(i)` gives a pair of a bin and a
  /// value, and is called twice for each `i` below `size`. A negative bin is left out; one past `sums` fails the event.
  template <class F, std::floating_point T, bool WithDeviceCode = detail::compiles_device_code>
  void scatter_add(Launcher& launcher, Extent size, F const& f, DeviceSpan<T> const& sums) {
    using namespace detail;
    launcher.with_scratch([&] {
      auto const bins = launcher.scratch<ScatterBin<T>>(sums.size());
      auto const has_bin = launcher.check("scatter_add was given the bin {}, which is past its last");
      launcher.launch<clear_bin<T>>(bins.size(), bins);
      if (has_serial_teams(launcher)) {
        launcher.launch<fill_bins_serially<T, InKernel<F>>>(1, size, f, has_bin, bins);
      } else {
        launcher.launch<measure_bins<T, InKernel<F>>>(size, f, has_bin, bins);
        launcher.launch<add_to_bins<T, InKernel<F>>>(size, size, f, bins);
      }
      launcher.launch<store_bin<T>>(bins.size(), size, bins, sums);
    });
  }

  /// The same for `values[i]` in the bin `bins[i]`. They range over the size of `bins`.
  template <std::integral Bin, class In, std::floating_point T, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, In>
  void scatter_add(Launcher& launcher, DeviceSpan<Bin> const& bins, DeviceSpan<In> const& values,
                   DeviceSpan<T> const& sums) {
    detail::check_same_capacity(bins, values);
    auto const pairs = detail::closure(detail::ReadPair(), DeviceSpan<Bin const>(bins),
                                       DeviceSpan<T const>(values.with_size(bins.size())));
    scatter_add(launcher, bins.size(), pairs, sums);
  }
}  // namespace sluice
