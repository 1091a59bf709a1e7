#pragma once

#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "plugins/Clue/src/Search.h"

// Whether float32 resolves an event's coordinates, which each event decides for itself, on the device.

namespace sluice::clue {
  /// The share of the shortest length by which rounding may move a coordinate.
  inline constexpr double tolerated_share = 0x1p-14;

  /// How far rounding may move a coordinate, in that coordinate's unit.
  inline double tolerance_of(Settings const& settings, Dimension<double> dimension) {
    double shortest = settings.dc;
    for (double const length : {settings.seed_distance, settings.outlier_distance})
      shortest = length > 0 ? min(shortest, length) : shortest;
    return tolerated_share * shortest / dimension.scale;
  }

  /// A difference across the seam is rounded as a number of the period's size is.
  inline bool float32_blurs_seam(Settings const& settings, Dimension<double> dimension) {
    return dimension.period * 0x1p-24 > tolerance_of(settings, dimension);
  }

  template <class To, class From>
  SLUICE_KERNEL void convert_cell(Index i, From const* from, To* to) {
    to[i] = static_cast<To>(from[i]);
  }

  /// Such numbers, like times in nanoseconds, have more digits than float64. Their differences mostly do not.
  template <class Whole>
  SLUICE_KERNEL void convert_long_integer(Index i, Whole const* from, double tolerance, double* to, Check is_resolved) {
    Whole const origin = abs(static_cast<double>(from[0])) >= 0x1p52 ? from[0] : 0;
    auto const up = static_cast<std::uint64_t>(from[i]) - static_cast<std::uint64_t>(origin);
    auto const steps = from[i] >= origin ? up : -up;
    auto const size = static_cast<double>(steps);
    auto const kept = saturating_cast<std::uint64_t>(size);
    is_resolved.require(static_cast<double>(max(kept, steps) - min(kept, steps)) <= tolerance, i);
    to[i] = from[i] >= origin ? size : -size;
  }

  /// The column itself, if it has that type. Only a coordinate has a `tolerance`.
  template <class To, class From>
  DeviceSpan<To const> converted(Launcher& launcher, DeviceSpan<From const> const& column, double tolerance) {
    if constexpr (std::is_same_v<To, From>) {
      return column;
    } else {
      auto const made = launcher.scratch<To>(column.size());
      if constexpr (std::is_integral_v<From> && sizeof(From) == 8 && std::is_same_v<To, double>) {
        auto const is_resolved = launcher.check(
            "hit {} (from 0) is over 2^53 from the first in a whole-number coordinate, too far for float64 to resolve "
            "dc; leave out stray values, or cluster the far groups as events of their own");
        launcher.launch<convert_long_integer<From>>(column.size(), column, tolerance, made, is_resolved);
      } else {
        launcher.launch<convert_cell<To, From>>(column.size(), column, made);
      }
      return made;
    }
  }

  /// `drift` is the relative error of a rounded period, which adds up with each turn.
  SLUICE_KERNEL void round_coordinate(Index i, double const* column, double tolerance, double drift, float* rounded,
                                      Index* is_blurred) {
    rounded[i] = static_cast<float>(column[i]);
    if (abs(rounded[i] - column[i]) + abs(column[i]) * drift > tolerance && atomic_load(*is_blurred) == 0)
      atomic_store(*is_blurred, 1);
  }

  SLUICE_KERNEL void choose_precision(Index, View<std::int32_t const> layer, Index const* is_blurred, Index* in_float32,
                                      Index* in_float64) {
    *in_float32 = *is_blurred ? 0 : layer.size();
    *in_float64 = *is_blurred ? layer.size() : 0;
  }

  /// Returns the events that float32 resolves, rounded, and leaves only the others in `wide`.
  inline Points<float> split_by_precision(Launcher& launcher, Settings const& settings, Points<double>& wide) {
    auto const is_blurred = launcher.scalar<Index>();
    launcher.fill(is_blurred, 0);
    Points<float> narrow{{}, {}, wide.layer, wide.weight};
    for (std::size_t place = 0; auto const& dimension : settings.dimensions) {
      double const period = dimension.period;
      auto const rounded = launcher.scratch<float>(wide.size);
      double const drift = period > 0 ? abs(static_cast<float>(period) - period) / period : 0;
      launcher.launch<round_coordinate>(wide.size, wide.coordinates[place++], tolerance_of(settings, dimension), drift,
                                        rounded, is_blurred);
      narrow.coordinates.push_back(rounded);
    }
    auto const in_float32 = launcher.scalar<Index>();
    auto const in_float64 = launcher.scalar<Index>();
    launcher.launch<choose_precision>(1, wide.layer, is_blurred, in_float32, in_float64);
    narrow.size = size_on_device(in_float32, capacity_of(wide.size));
    wide.size = size_on_device(in_float64, capacity_of(wide.size));
    return narrow;
  }
}  // namespace sluice::clue
