#pragma once

// All that kernels need from a device compiler, be it nvcc, clang for HIP or a SYCL compiler. Each reads a file once
// for the host and once for each device. The rest of Sluice asks only:
//
//   SLUICE_DEVICE_COMPILER  a device compiler is reading the file
//   SLUICE_DEVICE_PASS      it is reading the file for a device, and `Gpu` below exists
//
// Code that is compiled at run time has this header too, and no standard library. So it includes none.

#if defined(__CUDACC__) || defined(__HIP__) || defined(SYCL_LANGUAGE_VERSION)
#define SLUICE_DEVICE_COMPILER
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define SLUICE_DEVICE_PASS
#endif

#if defined(__HIP__) && !defined(SLUICE_JIT)
#include <hip/hip_runtime.h>
#elif defined(SYCL_LANGUAGE_VERSION) && !defined(SLUICE_JIT)
#include <sycl/ext/oneapi/work_group_static.hpp>
#include <sycl/sycl.hpp>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define SLUICE_DETAIL_HOST_DEVICE __host__ __device__
#define SLUICE_DETAIL_DEVICE __device__
#define SLUICE_DETAIL_EXACT_MATH(name) ::name
#else
#define SLUICE_DETAIL_HOST_DEVICE
#define SLUICE_DETAIL_DEVICE
#define SLUICE_DETAIL_EXACT_MATH(name) __builtin_##name
#endif
#define SLUICE_DETAIL_DEVICE_INLINE SLUICE_DETAIL_DEVICE inline __attribute__((always_inline))

// Under SYCL the usual fmod becomes SPIR-V's OpFRem. In a vectorised kernel Intel's runtime looks for that among the
// program's own symbols, and in Python finds none. OpenCL's fmod is built in, and exact on every device.
#ifdef __SYCL_DEVICE_ONLY__
#define SLUICE_DETAIL_FMOD(usual) __spirv_ocl_fmod
#else
#define SLUICE_DETAIL_FMOD(usual) usual
#endif

#ifdef __CUDACC__
// nvcc does not know the pragmas that g++ has for loops.
#pragma nv_diag_suppress 1675
/// Lets the host function that follows call a kernel's lambda.
#define SLUICE_DETAIL_CALLS_KERNEL_CODE _Pragma("nv_exec_check_disable")
#else
#define SLUICE_DETAIL_CALLS_KERNEL_CODE
#endif

#ifdef SLUICE_JIT
#ifdef __CUDACC__
#define __extension__
#define SLUICE_DETAIL_HAS_MEMCPY
#define SLUICE_DETAIL_ENTRY(name, Row, row) \
  extern "C" __global__ void __launch_bounds__(block_threads) name(Grid const grid, __grid_constant__ Row const row)
#elif defined(__HIP__)
// hipRTC has declared these names as `long long`, and the host has them as `long`.
#define int64_t sluice_int64_t
#define uint64_t sluice_uint64_t
#define SLUICE_DETAIL_HAS_MEMCPY
#define SLUICE_DETAIL_ENTRY(name, Row, row) \
  extern "C" __global__ void __launch_bounds__(block_threads) name(Grid const grid, Row const row)
#else
// A user's function may be written as for CUDA.
#define __device__
#define __host__
#ifdef __SYCL_DEVICE_ONLY__
#define SLUICE_DETAIL_ENTRY(name, Row, row)                                                              \
  inline void name##_body(Grid const& grid, Row const& row);                                             \
  extern "C" [[__sycl_detail__::add_ir_attributes_function("sycl-nd-range-kernel", 1)]]                  \
  __attribute__((sycl_device)) void name(                                                                \
      Grid const grid, std::conditional_t<is_passed_by_value(sizeof(Row)), Row, Row const*> const row) { \
    name##_body(grid, row_in<Row>(row));                                                                 \
  }                                                                                                      \
  inline void name##_body(Grid const& grid, Row const& row)
using SpirvIndex = unsigned long __attribute__((ext_vector_type(3)));
extern "C" SpirvIndex const __spirv_BuiltInLocalInvocationId;
extern "C" SpirvIndex const __spirv_BuiltInWorkgroupId;
extern "C" SpirvIndex const __spirv_BuiltInNumWorkgroups;
extern "C" SpirvIndex const __spirv_BuiltInWorkgroupSize;
#endif
#endif
#endif

#ifdef SLUICE_DEVICE_PASS
namespace sluice::detail {
#define SLUICE_DETAIL_INTRINSIC static SLUICE_DETAIL_DEVICE_INLINE

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  struct Blocks {
    SLUICE_DETAIL_INTRINSIC unsigned thread_index() { return threadIdx.x; }
    SLUICE_DETAIL_INTRINSIC unsigned block_index() { return blockIdx.x; }
    SLUICE_DETAIL_INTRINSIC unsigned block_count() { return gridDim.x; }

    /// One uninitialised object for each block and type.
    template <class T>
    SLUICE_DETAIL_INTRINSIC T& block_shared() {
      __shared__ T memory;
      return memory;
    }
  };
#endif

#ifdef __CUDA_ARCH__
  struct Gpu : Blocks {
    static constexpr unsigned warp_threads = 32;
    static constexpr bool can_stop = true;
    /// Whether a block's threads may be the lanes of a CPU's vector; see BlockItems.h.
    static constexpr bool runs_blocks_in_vectors = false;

    SLUICE_DETAIL_INTRINSIC void sync_block() { __syncthreads(); }
    SLUICE_DETAIL_INTRINSIC void sync_warp() { __syncwarp(); }
    SLUICE_DETAIL_INTRINSIC unsigned ballot(bool vote) { return __ballot_sync(~0U, vote); }
    template <class T>
    SLUICE_DETAIL_INTRINSIC T shuffle(T value, unsigned lane) {
      return __shfl_sync(~0U, value, static_cast<int>(lane));
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC T shuffle_up(T value, unsigned distance) {
      return __shfl_up_sync(~0U, value, distance);
    }

    SLUICE_DETAIL_INTRINSIC int popcount(unsigned bits) { return __popc(bits); }
    SLUICE_DETAIL_INTRINSIC int countr_zero(unsigned bits) { return __clz(static_cast<int>(__brev(bits))); }
    SLUICE_DETAIL_INTRINSIC float saturate(float x) { return __saturatef(x); }
    SLUICE_DETAIL_INTRINSIC unsigned long multiply_high(unsigned long a, unsigned long b) { return __umul64hi(a, b); }

    SLUICE_DETAIL_INTRINSIC long nanoseconds() {
      long time;
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
      return time;
    }

    /// Faults the device, once the host can see what this thread has written.
    SLUICE_DETAIL_INTRINSIC void stop_kernel() {
      __threadfence_system();
      __trap();
    }
    SLUICE_DETAIL_INTRINSIC void stop_thread() {
      asm volatile("exit;");
      __builtin_unreachable();
    }

    template <class T>
    SLUICE_DETAIL_INTRINSIC T load(T const& source) {
      return *static_cast<T const volatile*>(&source);
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC void store(T& target, T value) {
      *static_cast<T volatile*>(&target) = value;
    }

    /// The type as which CUDA's atomics take an integer.
    template <class T, bool KeepsSign>
    SLUICE_DETAIL_INTRINSIC auto word_for() {
      constexpr bool is_signed = KeepsSign && T(-1) < T(1);
      if constexpr (sizeof(T) == 4 && is_signed) {
        return 0;
      } else if constexpr (sizeof(T) == 4) {
        return 0U;
      } else if constexpr (is_signed) {
        return 0LL;
      } else {
        return 0ULL;
      }
    }

#define SLUICE_DETAIL_ATOMIC(name, call, keeps_sign)                                             \
  template <class T, class... Values>                                                            \
  SLUICE_DETAIL_INTRINSIC T name(T& target, Values... values) {                                  \
    using Word = decltype(word_for<T, keeps_sign>());                                            \
    return static_cast<T>(call(reinterpret_cast<Word*>(&target), static_cast<Word>(values)...)); \
  }
    SLUICE_DETAIL_ATOMIC(fetch_add, atomicAdd, false)
    SLUICE_DETAIL_ATOMIC(fetch_and, atomicAnd, false)
    SLUICE_DETAIL_ATOMIC(fetch_or, atomicOr, false)
    SLUICE_DETAIL_ATOMIC(fetch_xor, atomicXor, false)
    SLUICE_DETAIL_ATOMIC(fetch_min, atomicMin, true)
    SLUICE_DETAIL_ATOMIC(fetch_max, atomicMax, true)
    SLUICE_DETAIL_ATOMIC(compare_exchange, atomicCAS, false)
#undef SLUICE_DETAIL_ATOMIC

    /// Adds 1. Most entries of a histogram fall into a few bins, so the threads of a warp that share one add once.
    SLUICE_DETAIL_INTRINSIC void count(long& word) {
#if __CUDA_ARCH__ >= 700
      unsigned const sharing = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(&word));
      if (threadIdx.x % warp_threads == __ffs(sharing) - 1) fetch_add(word, __popc(sharing));
#else
      fetch_add(word, 1);
#endif
    }
  };
#else

#ifdef __HIP_DEVICE_COMPILE__
#define SLUICE_DETAIL_ATOMIC(name, ...) __hip_atomic_##name(__VA_ARGS__, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

  struct Warps : Blocks {
#if defined(__GFX8__) || defined(__GFX9__)
    static constexpr unsigned warp_threads = 64;
#else
    static constexpr unsigned warp_threads = 32;
#endif

    // The `__syncthreads` of older headers does not compile for newer cards.
    SLUICE_DETAIL_INTRINSIC void sync_block() {
      __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
      __builtin_amdgcn_s_barrier();
      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    }
    SLUICE_DETAIL_INTRINSIC void sync_warp() {
      __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
      __builtin_amdgcn_wave_barrier();
      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
    }
    SLUICE_DETAIL_INTRINSIC auto ballot(bool vote) {
#if defined(__GFX8__) || defined(__GFX9__)
      return __builtin_amdgcn_ballot_w64(vote);
#else
      return __builtin_amdgcn_ballot_w32(vote);
#endif
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC T shuffle(T value, unsigned lane) {
      return static_cast<T>(__shfl(+value, static_cast<int>(lane % warp_threads), warp_threads));
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC T shuffle_up(T value, unsigned distance) {
      return static_cast<T>(__shfl_up(+value, distance, warp_threads));
    }
  };
#else
#define SLUICE_DETAIL_ATOMIC(name, ...) __scoped_atomic_##name(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

#ifdef SLUICE_JIT
  template <class T>
  struct [[__sycl_detail__::wg_scope]] InLocalMemory {
    operator T&() { return value; }
    T value;
  };
#else
  template <class T>
  using InLocalMemory = sycl::ext::oneapi::experimental::work_group_static<T>;
#endif
  template <class T>
  static InLocalMemory<T> local_memory;

  /// A SYCL device chooses the width of its sub-groups kernel by kernel, so each work-item counts as a warp of its own.
  struct Warps {
    static constexpr unsigned warp_threads = 1;

#ifdef SLUICE_JIT
    static unsigned thread_index() { return __spirv_BuiltInLocalInvocationId.x; }
    static unsigned block_index() { return __spirv_BuiltInWorkgroupId.x; }
    static unsigned block_count() { return __spirv_BuiltInNumWorkgroups.x; }
    static unsigned block_size() { return __spirv_BuiltInWorkgroupSize.x; }
#else
    static auto group() { return sycl::ext::oneapi::this_work_item::get_work_group<1>(); }
    static unsigned thread_index() { return group().get_local_id(0); }
    static unsigned block_index() { return group().get_group_id(0); }
    static unsigned block_count() { return group().get_group_range(0); }
    static unsigned block_size() { return group().get_local_range(0); }
    static void sync_block() { sycl::group_barrier(group()); }
    static void sync_warp() {}

    template <class T>
    static T shuffle(T value, unsigned /*lane*/) {
      return value;
    }

    /// The sum of `value` over the block's earlier threads; `total` gets that over all of them.
    template <class T>
    static T scan_block(T value, T& total) {
      using Word = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
      Word const before = sycl::exclusive_scan_over_group(group(), static_cast<Word>(value), sycl::plus<Word>());
      total = static_cast<T>(
          sycl::group_broadcast(group(), before + static_cast<Word>(value), group().get_local_range(0) - 1));
      return static_cast<T>(before);
    }
#endif

    template <class T>
    static T& block_shared() {
      return local_memory<T>;
    }
  };
#endif

  struct Gpu : Warps {
    /// SYCL has no way to end a kernel early. HIP's ways end the process, or a whole wavefront.
    static constexpr bool can_stop = false;
    static constexpr bool runs_blocks_in_vectors = warp_threads == 1;
    SLUICE_DETAIL_INTRINSIC void stop_kernel() {}
    SLUICE_DETAIL_INTRINSIC void stop_thread() {}
    /// The host takes the time for these devices; see `Capabilities::has_kernel_clock`.
    SLUICE_DETAIL_INTRINSIC long nanoseconds() { return 0; }

    SLUICE_DETAIL_INTRINSIC int popcount(unsigned bits) { return __builtin_popcount(bits); }
    SLUICE_DETAIL_INTRINSIC int countr_zero(unsigned bits) { return bits == 0 ? 32 : __builtin_ctz(bits); }
    SLUICE_DETAIL_INTRINSIC float saturate(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
    SLUICE_DETAIL_INTRINSIC unsigned long multiply_high(unsigned long a, unsigned long b) {
      constexpr unsigned long half = 0xffffffff;
      unsigned long const middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
      return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & half) * (b >> 32) + (middle & half)) >> 32);
    }

#ifdef __HIP_DEVICE_COMPILE__
    template <class T>
    SLUICE_DETAIL_INTRINSIC T load(T const& source) {
      return SLUICE_DETAIL_ATOMIC(load, &source);
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC void store(T& target, T value) {
      SLUICE_DETAIL_ATOMIC(store, &target, value);
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC T compare_exchange(T& target, T expected, T value) {
      SLUICE_DETAIL_ATOMIC(compare_exchange_strong, &target, &expected, value, __ATOMIC_RELAXED);
      return expected;
    }
#else
    template <class T>
    SLUICE_DETAIL_INTRINSIC T load(T const& source) {
      return SLUICE_DETAIL_ATOMIC(load_n, &source);
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC void store(T& target, T value) {
      SLUICE_DETAIL_ATOMIC(store_n, &target, value);
    }
    template <class T>
    SLUICE_DETAIL_INTRINSIC T compare_exchange(T& target, T expected, T value) {
      SLUICE_DETAIL_ATOMIC(compare_exchange_n, &target, &expected, value, false, __ATOMIC_RELAXED);
      return expected;
    }
#endif

#define SLUICE_DETAIL_FETCH(name)                      \
  template <class T>                                   \
  SLUICE_DETAIL_INTRINSIC T name(T& target, T value) { \
    return SLUICE_DETAIL_ATOMIC(name, &target, value); \
  }
    SLUICE_DETAIL_FETCH(fetch_add)
    SLUICE_DETAIL_FETCH(fetch_and)
    SLUICE_DETAIL_FETCH(fetch_or)
    SLUICE_DETAIL_FETCH(fetch_xor)
    SLUICE_DETAIL_FETCH(fetch_min)
    SLUICE_DETAIL_FETCH(fetch_max)
#undef SLUICE_DETAIL_FETCH
#undef SLUICE_DETAIL_ATOMIC

    SLUICE_DETAIL_INTRINSIC void count(long& word) { fetch_add(word, 1L); }
  };
#endif
#undef SLUICE_DETAIL_INTRINSIC

  /// A copy of the row at that place of a table, or without a table of the kernel's own argument.
  template <class Row>
  SLUICE_DETAIL_DEVICE_INLINE Row copy_of_row(void const* table, unsigned place, Row const& argument) {
    if constexpr (Gpu::runs_blocks_in_vectors) {
      // After a choice between two addresses, each lane would have a row of its own, and gather what it reads.
      Row row = argument;
      if (table) __builtin_memcpy(static_cast<void*>(&row), static_cast<Row const*>(table) + place, sizeof row);
      return row;
    } else {
      return *(table ? static_cast<Row const*>(table) + place : &argument);
    }
  }
}  // namespace sluice::detail
#endif
