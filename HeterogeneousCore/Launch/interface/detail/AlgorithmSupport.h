#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "HeterogeneousCore/Launch/interface/Launcher.h"

// What the ready-made algorithms share.

namespace sluice::detail {
  /// Whether a team is one thread. Each algorithm has one right result, so this may choose how to reach it; `emulated`
  /// goes the way of a GPU, and so tests it.
  inline bool has_serial_teams(Launcher const& launcher) { return launcher.device().capabilities().is_host; }

  /// The most elements that one CPU thread handles alone. Other events keep the other threads busy.
  inline constexpr Index longest_serial_input = 1 << 18;

  /// Whether a batch is being recorded whose events all have at most that many elements, so that a team is too much.
  inline bool are_all_short(Launcher const& launcher, Capacity capacity, Index longest) {
    return recorder_of(launcher).once() && capacity.largest() <= longest;
  }

  /// How many pieces of that length cover a capacity, and at least `fewest`.
  inline Capacity pieces_of(Capacity capacity, Index length, Index fewest = 0) {
    return map_rising(capacity, [=](Index size) { return max(fewest, divide_up(size, length)); });
  }

  /// The size, within a capacity that may be less than its own. One that the host knows must fit.
  SLUICE_API Extent limited_to(Extent size, Extent room);

  /// Adds, inside a phase, to memory that no other team touches. That takes no atomic on the host.
  template <AtomicInteger T>
  SLUICE_KERNEL void add_within_team(T& target, std::type_identity_t<T> value) {
#if defined(SLUICE_DEVICE_PASS) || defined(SLUICE_WATCHED)
    atomic_add(target, value);
#else
    target += value;
#endif
  }

  /// The 32-bit words that one thread of a GPU loads at a time. More take registers, so that fewer threads run.
  inline constexpr std::size_t usual_loads = 8;

  /// The same in values of a type.
  template <class T, std::size_t Loads = usual_loads>
  inline constexpr auto loads_in_flight = static_cast<Index>(std::clamp<std::size_t>(Loads * 4 / sizeof(T), 1, Loads));

  /// A phase that calls `use(i, load(i))` for each `i` below `count`. A GPU's thread starts several loads before it
  /// uses the first, since it would otherwise wait for each in turn. So `load` may be called again for the last index.
  template <std::size_t Loads = usual_loads, class Shared, class Load, class Use>
  SLUICE_KERNEL void for_each_loaded(Team<Shared> team, Index count, Load load, Use use) {
#ifdef SLUICE_DEVICE_PASS
    constexpr Index depth = loads_in_flight<decltype(load(0)), Loads>;
    constexpr Index stride = block_threads;
    auto const round = [&]<Index... Steps>(Index first, bool is_whole, std::integer_sequence<Index, Steps...>) {
      decltype(load(0))
          const loaded[]{load(is_whole ? first + Steps * stride : min(first + Steps * stride, count - 1))...};
      ((is_whole || first + Steps * stride < count ? use(first + Steps * stride, loaded[Steps]) : void()), ...);
    };
    team.for_each(min(count, stride), [&](Index first) {
      constexpr std::make_integer_sequence<Index, depth> steps;
#pragma unroll 1
      for (; first + (depth - 1) * stride < count; first += depth * stride) round(first, true, steps);
      if (first < count) round(first, false, steps);
    });
#else
    team.for_each(count, [&](Index i) { use(i, load(i)); });
#endif
  }

  /// Has a size on the device reported if it is past its capacity. Launches do not check the returned span again.
  template <class T>
  DeviceSpan<T> report_overflow(Launcher& launcher, DeviceSpan<T> const& span) {
    recorder_of(launcher).check_size(span.size());
    return DeviceSpan<T>::at(span.address(), Overflow::watched(span.size()));
  }

  /// The same for a size.
  inline Extent report_overflow(Launcher& launcher, Extent size) {
    recorder_of(launcher).check_size(size);
    return Overflow::watched(size);
  }

  template <class T>
  SLUICE_KERNEL void gather_element(Index i, View<Index const> indices, View<T const> in, View<T> out) {
    out[i] = in[indices[i]];
  }

  struct ReadElement {
    template <class T>
    SLUICE_KERNEL T operator()(Index i, View<T const> const& in) const {
      return in[i];
    }
  };

  /// A span as a function of the index. The algorithm that takes it reports an overflow of its size.
  template <class T>
  auto elements_of(DeviceSpan<T> const& span) {
    return closure(ReadElement(), DeviceSpan<T const>::at(span.address(), Overflow::watched(span.size())));
  }

  struct RawSpan {
    CellAddress address;
    Capacity capacity;
    std::size_t cell_bytes;
  };

  SLUICE_API bool overlap(RawSpan const& a, RawSpan const& b);
  [[noreturn]] SLUICE_API void throw_in_place(char const* algorithm);

  template <class In, class Out>
  void check_apart(char const* algorithm, DeviceSpan<In> const& in, DeviceSpan<Out> const& out) {
    if (overlap({in.address(), capacity_of(in), sizeof(In)}, {out.address(), capacity_of(out), sizeof(Out)}))
      throw_in_place(algorithm);
  }

  template <class Out>
  void check_same_capacity(Extent size, DeviceSpan<Out> const& out) {
    if (ever_differ(capacity_of(out), capacity_of(size))) throw_size_mismatch(out.size(), size);
  }

  template <class In, class Out>
  void check_same_capacity(DeviceSpan<In> const& in, DeviceSpan<Out> const& out) {
    check_same_capacity(in.size(), out);
  }
}  // namespace sluice::detail
