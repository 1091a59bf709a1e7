#pragma once

#include <concepts>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Index.h"

// Relaxed atomics on integers. There are none on floats, whose sum would depend on the order of arrival.

namespace sluice {
  namespace detail {
    template <class T>
    concept AtomicInteger = std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

    /// The spelling of `T` that CUDA's atomics take.
    template <class T>
    using CudaInteger =
        std::conditional_t<sizeof(T) == 4, T, std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>>;
  }  // namespace detail

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_load(T const& source) {
#ifdef __CUDA_ARCH__
    return *static_cast<T const volatile*>(&source);
#else
    return __atomic_load_n(&source, __ATOMIC_RELAXED);
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL void atomic_store(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    *static_cast<T volatile*>(&target) = value;
#else
    __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
  }

  /// This and the following operations return the value that `target` had before.
  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_add(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    using Word = std::make_unsigned_t<detail::CudaInteger<T>>;
    return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(&target), static_cast<Word>(value)));
#else
    return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#endif
  }

  /// Stores `value` if `target` equals `expected`.
  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_compare_exchange(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    using Word = std::make_unsigned_t<detail::CudaInteger<T>>;
    return static_cast<T>(
        atomicCAS(reinterpret_cast<Word*>(&target), static_cast<Word>(expected), static_cast<Word>(value)));
#else
    __atomic_compare_exchange_n(&target, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
  }

  namespace detail {
    template <class T, class Better>
    T atomic_improve(T& target, T value, Better better) {
      T seen = atomic_load(target);
      while (better(value, seen)) {
        T const before = atomic_compare_exchange(target, seen, value);
        if (before == seen) break;
        seen = before;
      }
      return seen;
    }
  }  // namespace detail

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_min(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    using Word = detail::CudaInteger<T>;
    return static_cast<T>(atomicMin(reinterpret_cast<Word*>(&target), static_cast<Word>(value)));
#else
    return detail::atomic_improve(target, value, [](T a, T b) { return a < b; });
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_max(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    using Word = detail::CudaInteger<T>;
    return static_cast<T>(atomicMax(reinterpret_cast<Word*>(&target), static_cast<Word>(value)));
#else
    return detail::atomic_improve(target, value, [](T a, T b) { return a > b; });
#endif
  }
}  // namespace sluice
