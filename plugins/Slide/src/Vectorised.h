#pragma once

namespace sluice::slide {
  template <auto loop, class... Arguments>
#ifdef __x86_64__
  __attribute__((target("avx2")))
#endif
  void
  with_wide_vectors(Arguments... arguments) {
    loop(arguments...);
  }

  /// Calls a loop over bytes that is always inlined, compiled for AVX2 if the processor has that.
  template <auto loop, class... Arguments>
  void vectorised(Arguments... arguments) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2")) return loop(arguments...);
#endif
    with_wide_vectors<loop>(arguments...);
  }
}  // namespace sluice::slide
