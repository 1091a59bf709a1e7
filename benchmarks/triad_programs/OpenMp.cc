#include "benchmarks/triad_programs/Peers.h"

void triad_with_openmp(int size, float* a, float const* b, float const* c, float scale) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < size; ++i) a[i] = b[i] + scale * c[i];
}
