#include "HeterogeneousCore/Device/src/cpu/HostLaunch.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace sluice::detail {
  namespace {
    // Below this many blocks, sharing out a launch costs more than it gains.
    constexpr Index blocks_per_task = 32;

    void run_range(KernelInfo const& kernel, void const* row, Index begin, Index end) {
#ifdef __x86_64__
      if (!__builtin_cpu_supports("avx2")) return kernel.host_entry(row, begin, end, nullptr);
#endif
      kernel.vector_entry(row, begin, end);
    }
  }  // namespace

  void run_on_host(KernelInfo const& kernel, void const* row, Index size) {
    Index const grain = blocks_per_task * static_cast<Index>(kernel.items_per_block);
    if (size < 2 * grain || tbb::this_task_arena::max_concurrency() == 1) {
      run_range(kernel, row, 0, size);
      return;
    }
    // Isolated, so that a thread waiting here does not take up another batch and leave this one stalled.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range<Index>(0, size, grain), [&](tbb::blocked_range<Index> const& range) {
        run_range(kernel, row, range.begin(), range.end());
      });
    });
  }
}  // namespace sluice::detail
