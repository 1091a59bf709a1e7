#include <numeric>

#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "Products.h"
#ifdef __CUDACC__
#include "total_charge.cuh"
#endif

namespace {
  struct NativeCharge : sluice::Producer {
    Input<Digis> digis{this, "digis", "The unpacked channels"};
    Output<Charge> charge{this, "charge"};

    void produce(sluice::ScopedContext& ctx) const override {
      int const* in = ctx.get(digis).charge.device_pointer();
      int const size = ctx.get(digis).capacity();
      std::int64_t* total = ctx.make(charge, 1).total.device_pointer();
#ifdef __CUDACC__
      auto on_cuda = [=](cudaStream_t stream) { total_charge<<<1, 256, 0, stream>>>(in, size, total); };
#else
      auto on_cuda = nullptr;
#endif
      ctx.native(on_cuda, [=] { *total = std::accumulate(in, in + size, std::int64_t{0}); });
    }
  };
}  // namespace

SLUICE_MODULE(NativeCharge, "Sums an event's charge with the old kernel, one launch for each event");
