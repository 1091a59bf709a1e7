#pragma once

#include "HeterogeneousCore/Launch/interface/detail/KernelRow.h"

namespace sluice {
  /// Specialise it for a kernel on a `Strip` as the same kernel on a `WideStrip`, which CPUs with AVX-512 then run for
  /// all but the last few elements. Both must give the same results.
  ///
  /// g++ 12 fuses a product with alternating sums and differences there, as in complex numbers, whatever
  /// `-ffp-contract` says. So check that the library has no `vfmaddsub` or `vfmsubadd`.
  template <auto Kernel>
  inline constexpr auto wide_form = nullptr;
}  // namespace sluice

namespace sluice::detail {
#ifdef __x86_64__
  template <auto WideKernel>
  [[gnu::flatten, gnu::noinline, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,bmi2")]]
  Index wide_entry(void const* packed, Index begin, Index end) {
    // A local copy, which the kernel's stores cannot alias.
    auto const row = *static_cast<RowOf<WideKernel> const*>(packed);
    for (; end - begin >= WideStrip::width; begin += WideStrip::width) {
      WideStrip strip(begin, WideStrip::width);
      row.template call<WideKernel>(strip, false);
    }
    return begin;
  }

  inline bool has_avx512() {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("bmi2");
  }
#endif

  /// Runs the elements that fill wide strips, if the kernel and the CPU allow it, and returns the first that is left.
  template <auto Kernel>
  Index run_wide_strips([[maybe_unused]] void const* packed, Index begin, [[maybe_unused]] Index end) {
#ifdef __x86_64__
    if constexpr (!std::is_null_pointer_v<decltype(wide_form<Kernel>)>) {
      static_assert(takes<wide_form<Kernel>, WideStrip> && std::is_same_v<RowOf<wide_form<Kernel>>, RowOf<Kernel>>,
                    "a wide form takes a WideStrip, and then the parameters of its kernel");
      if (has_avx512()) return wide_entry<wide_form<Kernel>>(packed, begin, end);
    }
#endif
    return begin;
  }
}  // namespace sluice::detail
