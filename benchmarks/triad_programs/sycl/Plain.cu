#include "HeterogeneousCore/Device/interface/SyclQueue.h"
#include "benchmarks/triad_programs/Peers.h"

void triad_with_sycl(int size, float* a, float const* b, float const* c, float scale, sluice::SyclQueue& queue,
                     int group) {
  if (group == 0) {
    queue.parallel_for(sycl::range<1>(size), [=](sycl::id<1> i) { a[i] = b[i] + scale * c[i]; });
    return;
  }
  queue.parallel_for(sycl::nd_range<1>(size, group), [=](sycl::nd_item<1> item) {
    auto const i = item.get_global_id(0);
    a[i] = b[i] + scale * c[i];
  });
}
