#pragma once

#include <atomic>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// Whether the user has asked the job to stop. A source that waits for input checks this.
  SLUICE_API bool interrupted() noexcept;

  namespace detail {
    /// For all jobs of the process. Returns what it was before. Safe to call from a signal handler.
    SLUICE_API bool set_interrupted(bool value) noexcept;

    /// While it lives, a flag interrupts this thread and the tasks that it starts, and so one job among several.
    class SLUICE_API StopScope {
     public:
      using Flag = std::atomic<bool>;

      /// With null, only `set_interrupted` counts.
      explicit StopScope(Flag const* flag) noexcept;
      StopScope(StopScope const&) = delete;
      StopScope& operator=(StopScope const&) = delete;
      ~StopScope();

      static Flag const* current() noexcept;

     private:
      Flag const* outer_;
    };
  }  // namespace detail
}  // namespace sluice
