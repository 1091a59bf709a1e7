#pragma once

// The small kernels as an OpenMP programmer would write them.
namespace with_openmp {
  struct Located {
    float value;
    int index;
  };

  void axpy(int size, float a, float const* x, float* y);
  float dot(int size, float const* x, float const* y);
  float y_a_x(int rows, int columns, float const* y, float const* a, float const* x);
  float jacobi(int n, float const* u, float* next);
  Located least(int size, float const* x);
  /// Each thread adds into a copy of its own.
  void deposit(int size, int const* cell, float const* energy, int cells, float* sums);
  void deposit_atomically(int size, int const* cell, float const* energy, int cells, float* sums);
}  // namespace with_openmp
