#pragma once

#include "HeterogeneousCore/Kernel/interface/Reducers.h"
#include "HeterogeneousCore/Kernel/interface/detail/HostPhase.h"

// The order in which a team combines values, which depends on their number alone. Value i goes to lane i % 256, and
// each lane folds its own from left to right. Then, until one lane is left, the upper half of the lanes joins the
// lower.

namespace sluice::detail {
  inline constexpr Index reduce_lanes = 256;

  /// Each member of a tuple has an array of its own, which vector instructions need.
  template <class T>
  struct Lanes {
    Lanes() {}  // NOLINT(modernize-use-equals-default): `T` may lack a default constructor
    T get(Index lane) const { return cells[lane]; }
    void set(Index lane, T const& value) { cells[lane] = value; }

    union {
      alignas(64) T cells[reduce_lanes];
    };
  };

  template <class T>
  struct Lanes<Located<T>> {
    Located<T> get(Index lane) const { return {values.get(lane), indices.get(lane)}; }
    void set(Index lane, Located<T> const& value) {
      values.set(lane, value.value);
      indices.set(lane, value.index);
    }

    Lanes<T> values;
    Lanes<Index> indices;
  };

  template <class... Types>
  struct Lanes<Values<Types...>> {
    Values<Types...> get(Index lane) const {
      return members.apply([&](auto const&... member) { return Values<Types...>(member.get(lane)...); });
    }

    void set(Index lane, Values<Types...> const& value) {
      [&]<std::size_t... Places>(std::index_sequence<Places...>) {
        (sluice::get<Places>(members).set(lane, sluice::get<Places>(value)), ...);
      }(std::index_sequence_for<Types...>());
    }

    Values<Lanes<Types>...> members;
  };

  /// The elements of a phase do not depend on each other, so they may go in vectors.
  template <class F>
  void for_each_lane(Index lanes, F f) {
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (Index lane = 0; lane < lanes; ++lane) f(lane);
  }

  /// `count` is positive.
  template <class T, class Value, class Combine>
  T reduce_on_host(Index count, Value& value, Combine const& combine, std::uint64_t* shuffle) {
    if (count <= 0) __builtin_unreachable();
    HostPhase const phase(count);
    auto const at = [&](Index i) -> T { return phase.call(value, i); };
    Lanes<T> lanes;
    Index live = min(count, reduce_lanes);
    if (shuffle) [[unlikely]] {
      in_any_order(live, shuffle, [&](Index lane) {
        T folded = at(lane);
        for (Index i = lane; count - i > reduce_lanes; i += reduce_lanes)
          folded = combine(folded, at(i + reduce_lanes));
        lanes.set(lane, folded);
      });
    } else {
      for_each_lane(live, [&](Index lane) { lanes.set(lane, at(lane)); });
      Index first = live;
      auto const add_row = [&](Index length) {
        for_each_lane(length, [&](Index lane) { lanes.set(lane, combine(lanes.get(lane), at(first + lane))); });
      };
      for (; count - first >= reduce_lanes; first += reduce_lanes) add_row(reduce_lanes);
      add_row(count - first);
    }
    auto const halve = [&](Index from) {
      Index const kept = (from + 1) / 2;
      for_each_lane(from - kept,
                    [&](Index lane) { lanes.set(lane, combine(lanes.get(lane), lanes.get(lane + kept))); });
      return kept;
    };
    // With constant lengths, the compiler keeps the last steps in registers.
    if (live == reduce_lanes) live = halve(halve(halve(halve(halve(halve(halve(halve(reduce_lanes))))))));
    while (live > 1) live = halve(live);
    return lanes.get(0);
  }

  /// The lanes that are left of `live` after that many halvings.
  SLUICE_KERNEL Index lanes_after(Index live, int halvings) { return (live + (1 << halvings) - 1) >> halvings; }

  /// What a lane holds after `halvings`, which are at most `Most`, worked out by one thread without an array.
  template <int Most, class T, class Fold, class Combine>
  SLUICE_KERNEL T lane_after(Index lane, Index live, int halvings, T result, Fold const& fold, Combine const& combine) {
    if constexpr (Most == 0) {
      return fold(lane);
    } else {
      Index const before = lanes_after(live, min(Most - 1, halvings));
      Index const kept = lanes_after(live, min(Most, halvings));
#ifdef SLUICE_DEVICE_PASS
#pragma unroll 1
#endif
      for (Index part = lane; part < before; part += kept) {
        T const next = lane_after<Most - 1>(part, live, halvings, result, fold, combine);
        result = part == lane ? next : combine(result, next);
      }
      return result;
    }
  }
}  // namespace sluice::detail
