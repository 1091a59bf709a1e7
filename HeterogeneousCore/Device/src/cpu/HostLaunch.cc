#include "HeterogeneousCore/Device/src/cpu/HostLaunch.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace sluice::detail {
  namespace {
    // Below this many blocks, sharing out a launch costs more than it gains.
    constexpr Index blocks_per_task = 32;
  }  // namespace

  void run_on_host(KernelInfo const& kernel, void const* row, Index size) {
    Index const grain = blocks_per_task * static_cast<Index>(kernel.items_per_block);
    if (size < 2 * grain || tbb::this_task_arena::max_concurrency() == 1) {
      kernel.host_entry(row, 0, size, nullptr);
      return;
    }
    // Isolated, so that a thread waiting here does not take up another batch and leave this one stalled.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range<Index>(0, size, grain), [&](tbb::blocked_range<Index> const& range) {
        kernel.host_entry(row, range.begin(), range.end(), nullptr);
      });
    });
  }
}  // namespace sluice::detail
