#pragma once

#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"

#ifdef SYCL_LANGUAGE_VERSION
#include "HeterogeneousCore/Device/interface/SyclQueue.h"
#endif

// Wraps what one thread of a kernel does in the function that a device compiler's runtime launches. `Thread` has:
//
//   using Row                 the launch's second argument
//   min_blocks                a hint, as in `min_blocks_per_multiprocessor`
//   has_teams                 whether its block must have `block_threads`
//   has_shared_arrays         whether it needs `Grid::shared_bytes` of the block's memory
//   run(grid, row, arrays)    only in the pass for a device

namespace sluice::detail {
#if defined(__CUDACC__) || defined(__HIP__)
  template <class Thread>
#ifdef __CUDACC__
  __global__ void __launch_bounds__(block_threads, Thread::min_blocks)
      device_entry(Grid const grid, __grid_constant__ typename Thread::Row const row) {
#else
  __global__ void __launch_bounds__(block_threads)
      device_entry([[maybe_unused]] Grid const grid, [[maybe_unused]] typename Thread::Row const row) {
#endif
#ifdef SLUICE_DEVICE_PASS
    if constexpr (Thread::has_shared_arrays) {
      extern __shared__ __attribute__((aligned(16))) unsigned char shared_arrays[];
      Thread::run(grid, row, shared_arrays);
    } else {
      Thread::run(grid, row, nullptr);
    }
#endif
  }

  template <class Thread>
  void const* device_entry_of() {
    return reinterpret_cast<void const*>(&device_entry<Thread>);
  }

#elif defined(SYCL_LANGUAGE_VERSION)
  struct alignas(16) SharedPiece {
    unsigned char bytes[16];
  };

  /// The runtime knows all kernels of a process by name, even those of anonymous namespaces. `Unit` differs from one
  /// source file to the next, and so keeps apart two plugins that both have a `scale`.
  template <class Thread, unsigned long Unit>
  struct SyclKernel {
    using Row = typename Thread::Row;
    static constexpr bool holds_row = is_passed_by_value(sizeof(Row));

    void operator()(sycl::nd_item<1>) const {
#ifdef SLUICE_DEVICE_PASS
      unsigned char* shared = nullptr;
      if constexpr (Thread::has_shared_arrays) shared = arrays[0].bytes;
      if constexpr (holds_row) {
        Thread::run(grid, __builtin_bit_cast(Row, row), shared);
      } else {
        Thread::run(grid, *__builtin_bit_cast(Row const*, row), shared);
      }
#endif
    }

    Grid grid;
    /// As words, since the compiler would take a struct apart, and refuses some.
    std::array<std::uint64_t, holds_row ? sizeof(Row) / sizeof(std::uint64_t) : 1> row;
    std::conditional_t<Thread::has_shared_arrays, sycl::local_accessor<SharedPiece>, char> arrays;
  };

  /// `row` is the kernel's argument: the row itself, or its address on the device.
  template <class Thread, unsigned long Unit>
  void launch_on_sycl(SyclQueue& queue, Grid const& grid, void const* row) {
    namespace enqueue = sycl::ext::oneapi::experimental;
    auto const range = queue.range_of(grid.blocks, Thread::has_teams);
    SyclKernel<Thread, Unit> kernel{grid, {}, {}};
    std::memcpy(kernel.row.data(), row, sizeof kernel.row);
    enqueue::submit(queue, [&](sycl::handler& handler) {
      if constexpr (Thread::has_shared_arrays) kernel.arrays = {grid.shared_bytes / sizeof(SharedPiece) + 1, handler};
      enqueue::nd_launch(handler, range, kernel);
    });
  }

  template <class Thread>
  void const* device_entry_of() {
    return reinterpret_cast<void const*>(&launch_on_sycl<Thread, SLUICE_UNIT>);
  }
#endif
}  // namespace sluice::detail
