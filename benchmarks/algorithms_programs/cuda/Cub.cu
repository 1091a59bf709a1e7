#include "benchmarks/algorithms_programs/cuda/Cub.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <stdexcept>

namespace {
  struct AtLeast {
    __device__ bool operator()(float value) const { return value >= least; }
    float least;
  };

  void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }
}  // namespace

void Cub::sort(float const* in, float* out, int size) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceRadixSort::SortKeys(temporary, bytes, in, out, size, 0, 8 * sizeof(float), stream));
}

void Cub::sort_segments(float const* in, float* out, int size, int const* offsets, int segments) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceSegmentedSort::SortKeys(temporary, bytes, in, out, size, segments, offsets, offsets + 1, stream));
}

void Cub::exclusive_scan(int const* in, int* out, int size) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceScan::ExclusiveSum(temporary, bytes, in, out, size, stream));
}

void Cub::sum(float const* in, float* out, int size) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceReduce::Sum(temporary, bytes, in, out, size, stream));
}

void Cub::select_at_least(float const* in, float least, float* out, int* count, int size) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceSelect::If(temporary, bytes, in, out, count, size, AtLeast{least}, stream));
}

void Cub::histogram(int const* in, int* counts, int bins, int size) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceHistogram::HistogramEven(temporary, bytes, in, counts, bins + 1, 0, bins, size, stream));
}

void Cub::histogram(float const* in, int* counts, int bins, int size) const {
  auto bytes = temporary_bytes;
  check(cub::DeviceHistogram::HistogramEven(temporary, bytes, in, counts, bins + 1, 0.0F, 1.0F, size, stream));
}

void Cub::wait() const { check(cudaStreamSynchronize(stream)); }
