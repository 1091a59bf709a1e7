#pragma once

#include "HeterogeneousCore/Device/interface/Backend.h"

namespace sluice::detail {
  /// Puts the calling thread into CUDA's relaxed capture mode for a scope, and then restores its mode. In the default
  /// mode, a call that allocates, frees or waits fails while any thread captures a graph, and ruins that capture too.
  ///
  /// Make the device current first, since CUDA may open a context on it. On other back ends it does nothing.
  class SLUICE_API RelaxedCapture {
   public:
    explicit RelaxedCapture(Backend backend) noexcept : backend_(backend) { enter(backend_); }
    ~RelaxedCapture() { leave(backend_); }
    RelaxedCapture(RelaxedCapture const&) = delete;
    RelaxedCapture& operator=(RelaxedCapture const&) = delete;

    /// The two halves of a scope. Only a thread's outermost pair calls CUDA.
    static void enter(Backend backend) noexcept;
    static void leave(Backend backend) noexcept;

   private:
    Backend backend_;
  };
}  // namespace sluice::detail
