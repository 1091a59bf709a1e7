#pragma once

#include <cmath>
#include <concepts>
#include <cstdlib>

#include "HeterogeneousCore/Kernel/interface/detail/Watch.h"

// For the watched build. Given a float, an unqualified `sqrt` computes in double under g++ and in float under nvcc, and
// `abs` even makes it an integer. These overloads win exactly where g++ would convert, and tell the watcher. Being
// variadic, they lose to any other template, such as Sluice's own.

#define SLUICE_DETAIL_UNQUALIFIED(name, Converted, Given)          \
  template <class... Args>                                         \
    requires(Given<Args> && ...)                                   \
  [[gnu::always_inline]] inline auto name(Args... args) noexcept { \
    ::sluice::detail::watch::unqualified_call(#name);              \
    return ::std::name(static_cast<Converted>(args)...);           \
  }

namespace sluice::detail {
  template <class T>
  concept SinglePrecision = std::same_as<T, float>;
}  // namespace sluice::detail

SLUICE_DETAIL_UNQUALIFIED(abs, int, ::std::floating_point)
SLUICE_DETAIL_UNQUALIFIED(ceil, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(copysign, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(fabs, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(floor, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(fmax, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(fmin, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(fmod, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(rint, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(round, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(sqrt, double, ::sluice::detail::SinglePrecision)
SLUICE_DETAIL_UNQUALIFIED(trunc, double, ::sluice::detail::SinglePrecision)
