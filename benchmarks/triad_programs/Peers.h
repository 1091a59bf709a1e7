#pragma once

#include "HeterogeneousCore/Device/interface/Stream.h"

// Each sets a[i] = b[i] + scale * c[i].

void triad_with_openmp(int size, float* a, float const* b, float const* c, float scale);

void triad_with_cuda(int size, float* a, float const* b, float const* c, float scale, cudaStream_t stream, int block);

void triad_with_sycl(int size, float* a, float const* b, float const* c, float scale, sluice::SyclQueue& queue,
                     int group);
