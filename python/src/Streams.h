#pragma once

#include <memory>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

// The streams and the memory that Python's arrays use.

namespace sluice::python {
  /// On a GPU, the legacy default stream, which is where CuPy, Numba and PyTorch work unless told otherwise.
  Stream const& default_stream(Device device);

  /// Inside a Python producer its lane's stream, and otherwise the default.
  Stream const& current_stream(Device device);

  /// Null outside a Python producer.
  Stream const* lane_stream();

  class InLane {
   public:
    explicit InLane(Stream const& stream);
    ~InLane();
    InLane(InLane const&) = delete;
    InLane& operator=(InLane const&) = delete;

   private:
    Stream const* outer_;
  };

  /// The device's current resource. If none was set, a pool becomes that, so that short jobs find their memory warm.
  std::shared_ptr<MemoryResource> device_memory(Device device);

  std::shared_ptr<MemoryResource> const& pinned_memory(Device device);

  /// Whether a GPU or an emulated device has been used, whose threads a forked process lacks.
  bool has_used_devices();

  /// Has the later work of one stream wait for what another has been given so far.
  void order_after(Stream const& later, Stream const& earlier);
}  // namespace sluice::python
