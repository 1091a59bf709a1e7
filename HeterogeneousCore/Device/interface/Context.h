#pragma once

#include <cstdint>

#include "HeterogeneousCore/Device/interface/Device.h"

// Sluice works in each GPU's primary context, as other libraries do, and never makes or resets one.

namespace sluice {
  /// The `CUcontext` of a GPU, which is started if need be and then kept; 0 on the other back ends.
  SLUICE_API std::uint64_t primary_context(Device device);

  /// Makes a device's primary context current for the calling thread. At the end of the scope the caller has what it
  /// had before, be that a context of its own or none.
  class SLUICE_API ContextGuard {
   public:
    explicit ContextGuard(Device device);
    ~ContextGuard();  // NOLINT(performance-trivially-destructible): only without CUDA
    ContextGuard(ContextGuard const&) = delete;
    ContextGuard& operator=(ContextGuard const&) = delete;

   private:
    bool pushed_ = false;
  };
}  // namespace sluice
