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

  /// Adds, inside a phase, to memory that no other team touches. That takes no atomic on the host.
  template <AtomicInteger T>
  SLUICE_KERNEL void add_within_team(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    atomic_add(target, value);
#else
    target += value;
#endif
  }

  /// Has a size on the device reported if it is past its capacity. Launches do not check the returned span again.
  template <class T>
  DeviceSpan<T> report_overflow(Launcher& launcher, DeviceSpan<T> const& span) {
    recorder_of(launcher).check_size(span.size());
    return DeviceSpan<T>(span.device_pointer(), Overflow::watched(span.size()));
  }

  SLUICE_API void check_bytes_apart(char const* algorithm, void const* in, std::size_t in_bytes, void const* out,
                                    std::size_t out_bytes);

  template <class In, class Out>
  void check_apart(char const* algorithm, DeviceSpan<In> const& in, DeviceSpan<Out> const& out) {
    check_bytes_apart(algorithm, in.device_pointer(), in.capacity() * sizeof(In), out.device_pointer(),
                      out.capacity() * sizeof(Out));
  }

  template <class In, class Out>
  void check_same_capacity(DeviceSpan<In> const& in, DeviceSpan<Out> const& out) {
    if (out.capacity() != in.capacity()) throw_size_mismatch(out.capacity(), in.capacity());
  }
}  // namespace sluice::detail
