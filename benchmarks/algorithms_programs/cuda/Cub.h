#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

/// CUB's algorithms at their best: the temporary memory is there already, and nobody asks for its size.
struct Cub {
  void sort(float const* in, float* out, int size) const;
  void sort_segments(float const* in, float* out, int size, int const* offsets, int segments) const;
  void exclusive_scan(int const* in, int* out, int size) const;
  void sum(float const* in, float* out, int size) const;
  void select_at_least(float const* in, float least, float* out, int* count, int size) const;
  void histogram(int const* in, int* counts, int bins, int size) const;
  /// The bins cover [0, 1).
  void histogram(float const* in, int* counts, int bins, int size) const;
  void wait() const;

  void* temporary;
  std::size_t temporary_bytes;
  cudaStream_t stream;
};
