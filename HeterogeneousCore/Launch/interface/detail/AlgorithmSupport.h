#pragma once

#include <cstddef>

#include "HeterogeneousCore/Launch/interface/Launcher.h"

// What the ready-made algorithms share.

namespace sluice::detail {
  /// Whether a team is one thread. Each algorithm has one right result, so this may choose how to reach it; `emulated`
  /// goes the way of a GPU, and so tests it.
  inline bool has_serial_teams(Launcher const& launcher) { return launcher.device().backend() == Backend::cpu; }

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
#if defined(__CUDA_ARCH__) || defined(SLUICE_WATCHED)
    atomic_add(target, value);
#else
    target += value;
#endif
  }

  /// Has a size on the device reported if it is past its capacity. Launches do not check the returned span again.
  template <class T>
  DeviceSpan<T> report_overflow(Launcher& launcher, DeviceSpan<T> const& span) {
    recorder_of(launcher).check_size(span.size());
    return DeviceSpan<T>::at(span.address(), Overflow::watched(span.size()));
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

  template <class In, class Out>
  void check_same_capacity(DeviceSpan<In> const& in, DeviceSpan<Out> const& out) {
    if (ever_differ(capacity_of(out), capacity_of(in))) throw_size_mismatch(out.size(), in.size());
  }
}  // namespace sluice::detail
