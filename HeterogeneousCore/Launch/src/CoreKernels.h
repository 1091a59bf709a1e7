#pragma once

#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"
#include "HeterogeneousCore/Launch/src/Plan.h"

namespace sluice::detail {
  /// Adds a row to `group` that does the copy in a kernel. Both ends must be device or pinned memory.
  void add_copy_row(Group& group, Copy const& copy);

  /// Sets `guard` if `earlier_guard`, which may be null, is set or the check has failed. Reports the latter.
  void record_verdict(Recorder& recorder, std::int64_t const* least, Index const* earlier_guard, Index* guard,
                      std::int64_t* report);

  /// Has the device write the time, in nanoseconds on its own clock.
  void submit_clock_reading(Stream const& stream, std::int64_t* time);

  /// Whether it is the kernel of `Recorder::check_size`, whose name would mean nothing to a user.
  bool is_size_check(KernelInfo const& kernel);
}  // namespace sluice::detail
