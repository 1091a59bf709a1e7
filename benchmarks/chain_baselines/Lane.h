#pragma once

#include <cstddef>
#include <cstdint>

#include "Cuda.h"

namespace baselines {
  // What a lane puts in a CUDA graph, to be launched with one call.
  enum class Graphed : std::uint8_t { Nothing, Kernels, KernelsAndCopies };

  // A stream with buffers for one batch in flight.
  class Lane {
   public:
    // `batch` divides the ring's size and is smaller, so that what is left of one batch never passes for the next.
    Lane(float const* ring, std::size_t index, std::size_t batch, Graphed graphed);

    void submit();

    // Waits for the submitted batch and checks its results.
    void finish();

   private:
    float* stage(std::size_t index) const { return stages_.get() + (index * batch_floats_); }
    void upload(float const* events);
    void launch_kernels();
    void download();

    float const* ring_;
    std::size_t batch_;
    std::size_t batch_floats_;
    std::size_t first_event_;
    Graphed graphed_;
    Stream stream_;
    DeviceFloats stages_;  // the input, then each kernel's output
    PinnedFloats results_;
    PinnedFloats graph_input_;
    ExecutableGraph graph_;
  };
}  // namespace baselines
