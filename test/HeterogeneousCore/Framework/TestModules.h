#pragma once

#include <atomic>

namespace sluice::test {
  /// Calls of `RepeatSum` that have started and not yet been destroyed.
  extern std::atomic<int> live_coroutines;

  /// Native calls of `Misbehave` that have run.
  extern std::atomic<int> native_calls;
}  // namespace sluice::test
