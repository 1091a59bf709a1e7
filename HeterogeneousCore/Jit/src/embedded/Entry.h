// The fixed kernel around each program. It is to them what KernelEntry.h is to kernels that are compiled ahead of time.

#include "HeterogeneousCore/Device/interface/Grid.h"
#include "HeterogeneousCore/Jit/src/embedded/Word.h"

#ifdef SLUICE_JIT
namespace sluice::detail {
  SLUICE_KERNEL void run_program(Index i, Word const* words, bool checked);

  struct ProgramRow {
    Extent extent;
    Word words[SLUICE_WORDS];
  };

#ifdef __CUDACC__
  extern "C" __global__ void __launch_bounds__(SLUICE_BLOCK_THREADS)
      sluice_entry(Grid const grid, __grid_constant__ ProgramRow const only_row) {
    if constexpr (SLUICE_CHECKED) {
      if (threadIdx.x == 0) block_bounds_fault() = grid.bounds_fault;
      __syncthreads();
    }
    auto const share = share_of(grid, blockIdx.x);
    auto const row = *(grid.rows ? reinterpret_cast<ProgramRow const*>(grid.rows) + share.row : &only_row);
    auto const size = static_cast<unsigned>(launch_size(row.extent, grid, share));
    constexpr unsigned threads = SLUICE_BLOCK_THREADS;
    for (unsigned i = share.block * threads + threadIdx.x; i < size; i += share.blocks * threads) {
      run_program(static_cast<Index>(i), row.words, SLUICE_CHECKED);
    }
  }
#else
  // The loader sets it: Python loads the core library so that others cannot see its symbols.
  extern "C" {
  SLUICE_API void (*sluice_out_of_bounds)(Index, Index);
  }

  void throw_out_of_bounds(Index index, Index capacity) {
    sluice_out_of_bounds(index, capacity);
    __builtin_unreachable();
  }

  extern "C" SLUICE_API __attribute__((flatten)) void sluice_vector_entry(void const* packed, Index begin, Index end) {
    auto const row = *static_cast<ProgramRow const*>(packed);
    // Otherwise the compiler gives up on vectors when there are more than a few columns that might overlap.
#if defined(SLUICE_OWN_ROW_ONLY) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (Index i = begin; i < end; ++i) run_program(i, row.words, SLUICE_CHECKED);
  }

  extern "C" SLUICE_API void sluice_entry(void const* packed, Index begin, Index end, std::uint64_t*, bool) {
    sluice_vector_entry(packed, begin, end);
  }
#endif
}  // namespace sluice::detail
#endif

// Last, so that its macros and its mistakes do not reach the code above.
#include "HeterogeneousCore/Jit/src/embedded/Placeholder.h"
