#pragma once

namespace sluice::detail {
  /// From now on, jobs bring threads of their own, and leave TBB's workers to a device that runs its kernels on them.
  /// A job that had all the workers would wait for such a device for ever.
  void leave_workers_to_device();
}  // namespace sluice::detail
