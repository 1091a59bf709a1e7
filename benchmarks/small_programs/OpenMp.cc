#include "benchmarks/small_programs/OpenMp.h"

#include <algorithm>
#include <cstddef>
#include <limits>

namespace with_openmp {
#pragma omp declare reduction(lesser:Located : omp_out = omp_in.value < omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = omp_orig)

  void axpy(int size, float a, float const* x, float* y) {
#pragma omp parallel for simd
    for (int i = 0; i < size; ++i) y[i] += a * x[i];
  }

  float dot(int size, float const* x, float const* y) {
    float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int i = 0; i < size; ++i) sum += x[i] * y[i];
    return sum;
  }

  float y_a_x(int rows, int columns, float const* y, float const* a, float const* x) {
    float total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int row = 0; row < rows; ++row) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int column = 0; column < columns; ++column) sum += a[std::ptrdiff_t{row} * columns + column] * x[column];
      total += y[row] * sum;
    }
    return total;
  }

  float jacobi(int n, float const* u, float* next) {
    float residual = 0;
#pragma omp parallel for reduction(+ : residual)
    for (std::ptrdiff_t i = 1; i < n - 1; ++i) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::ptrdiff_t at = i * n + 1; at < i * n + n - 1; ++at) {
        float const mean = (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]) / 4;
        float const change = mean - u[at];
        next[at] = mean;
        sum += change * change;
      }
      residual += sum;
    }
    return residual;
  }

  Located least(int size, float const* x) {
    Located best{std::numeric_limits<float>::infinity(), -1};
#pragma omp parallel for reduction(lesser : best)
    for (int i = 0; i < size; ++i) {
      if (x[i] < best.value) best = {x[i], i};
    }
    return best;
  }

  void deposit(int size, int const* cell, float const* energy, int cells, float* sums) {
    std::fill_n(sums, cells, 0.0F);
#pragma omp parallel for reduction(+ : sums[ : cells])
    for (int i = 0; i < size; ++i) sums[cell[i]] += energy[i];
  }

  void deposit_atomically(int size, int const* cell, float const* energy, int cells, float* sums) {
    std::fill_n(sums, cells, 0.0F);
#pragma omp parallel for
    for (int i = 0; i < size; ++i) {
#pragma omp atomic
      sums[cell[i]] += energy[i];
    }
  }
}  // namespace with_openmp
