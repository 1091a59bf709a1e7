#pragma once

#include <concepts>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/detail/Watch.h"

// Relaxed atomics. There is none that adds floats, whose sum would depend on the order of arrival: see `scatter_add`.

namespace sluice {
  namespace detail {
    template <class T>
    concept AtomicInteger = std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

    /// What an atomic returns depends on the order of arrival, so the watcher learns where it is used.
    template <class T>
    [[gnu::always_inline]] inline T value_before(T value) {
#ifdef SLUICE_WATCHED
      return static_cast<T>(watch::use_of_atomic(static_cast<std::uint64_t>(value)));
#else
      return value;
#endif
    }
  }  // namespace detail

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_load(T const& source) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::load(source);
#else
    return __atomic_load_n(&source, __ATOMIC_RELAXED);
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL void atomic_store(T& target, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    detail::Gpu::store(target, value);
#else
    __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
  }

  /// This and the following operations return the value that `target` had before.
  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_add(T& target, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::fetch_add(target, value);
#else
    return detail::value_before(__atomic_fetch_add(&target, value, __ATOMIC_RELAXED));
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_and(T& target, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::fetch_and(target, value);
#else
    return detail::value_before(__atomic_fetch_and(&target, value, __ATOMIC_RELAXED));
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_or(T& target, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::fetch_or(target, value);
#else
    return detail::value_before(__atomic_fetch_or(&target, value, __ATOMIC_RELAXED));
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_xor(T& target, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::fetch_xor(target, value);
#else
    return detail::value_before(__atomic_fetch_xor(&target, value, __ATOMIC_RELAXED));
#endif
  }

  /// Stores `value` if `target` equals `expected`.
  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_compare_exchange(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::compare_exchange(target, expected, value);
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
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::fetch_min(target, value);
#else
    return detail::atomic_improve(target, value, [](T a, T b) { return a < b; });
#endif
  }

  template <detail::AtomicInteger T>
  SLUICE_KERNEL T atomic_max(T& target, std::type_identity_t<T> value) {
#ifdef SLUICE_DEVICE_PASS
    return detail::Gpu::fetch_max(target, value);
#else
    return detail::atomic_improve(target, value, [](T a, T b) { return a > b; });
#endif
  }

  namespace detail {
    template <bool Least, std::floating_point T>
    SLUICE_KERNEL T atomic_extreme(T& target, T value) {
      using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      constexpr Bits magnitude = std::numeric_limits<Bits>::max();
      auto const is_nan = [](Bits bits) {
        return (bits & magnitude) > bit_cast<Bits>(std::numeric_limits<T>::infinity());
      };
      auto const rank = [](Bits bits) { return bits < 0 ? bits ^ magnitude : bits; };
      auto& word = reinterpret_cast<Bits&>(target);
      auto const offered = bit_cast<Bits>(value);
      Bits seen = atomic_load(word);
      while (!is_nan(offered) && (is_nan(seen) || (Least ? rank(offered) < rank(seen) : rank(offered) > rank(seen)))) {
        Bits const before = atomic_compare_exchange(word, seen, offered);
        if (before == seen) break;
        seen = before;
      }
      return bit_cast<T>(seen);
    }
  }  // namespace detail

  /// Among floats, -0 is less than 0 and any number replaces NaN, so the order of arrival does not matter.
  template <std::floating_point T>
  SLUICE_KERNEL T atomic_min(T& target, std::type_identity_t<T> value) {
    return detail::atomic_extreme<true>(target, value);
  }

  template <std::floating_point T>
  SLUICE_KERNEL T atomic_max(T& target, std::type_identity_t<T> value) {
    return detail::atomic_extreme<false>(target, value);
  }
}  // namespace sluice
