#pragma once

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  /// True in a build with sanitizers, and where the environment has SLUICE_ASSERTIONS=1. It is no option of the build,
  /// so that the tests run the very code that users do.
  SLUICE_API extern bool const checks_assertions;

  [[noreturn]] SLUICE_API void fail_assertion(char const* condition, char const* file, int line) noexcept;
}  // namespace sluice::detail

/// States an invariant of Sluice's own host code, and aborts if it is broken. The condition must have no side effects.
/// What a user's configuration, data or module can cause is an `Error` instead, in every build.
#define SLUICE_ASSERT(...)                                                        \
  (__builtin_expect(::sluice::detail::checks_assertions, false) && !(__VA_ARGS__) \
       ? ::sluice::detail::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__)       \
       : void())
