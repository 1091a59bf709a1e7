#include "HeterogeneousCore/Device/src/cpu/HostLaunch.h"

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  namespace {
    // Below this many blocks, sharing out a launch costs more than it gains.
    constexpr std::size_t blocks_per_task = 64;
    // Other batches keep the threads busy, and a batch's columns should stay in one core's cache.
    constexpr std::size_t segmented_blocks_per_task = 1024;

    void run_range(KernelInfo const& kernel, void const* row, Index begin, Index end) {
#ifdef __x86_64__
      if (!__builtin_cpu_supports("avx2")) return kernel.host_entry(row, begin, end, nullptr, false);
#endif
      kernel.vector_entry(row, begin, end);
    }
  }  // namespace

  void run_on_host(KernelInfo const& kernel, void const* row, Grid const& grid) {
    Index const size = launch_size(*static_cast<Extent const*>(row), grid, {});
    if (size == 0) return;
    if (grid.bounds_fault) return kernel.host_entry(row, 0, size, nullptr, true);
    auto const grain = (kernel.is_segmented ? segmented_blocks_per_task : blocks_per_task) * kernel.items_per_block;
    if (static_cast<std::size_t>(size) <= grain) return run_range(kernel, row, 0, size);
    parallel_for(size, grain, [&kernel, row](std::size_t begin, std::size_t end) {
      run_range(kernel, row, static_cast<Index>(begin), static_cast<Index>(end));
    });
  }
}  // namespace sluice::detail
