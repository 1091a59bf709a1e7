#include <cstring>

#include "HeterogeneousCore/Framework/interface/Producer.h"
#ifdef SYCL_LANGUAGE_VERSION
#include "HeterogeneousCore/Device/interface/SyclQueue.h"
#endif

namespace {
  SLUICE_TABLE(Samples, (float, a));

  struct NativeCopy : sluice::Producer {
    Input<Samples> input{this, "input", "What to copy"};
    Output<Samples> output{this, "copy"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      float const* from = in.a.device_pointer();
      float* to = ctx.make(output, in.size()).a.device_pointer();
      std::size_t const bytes = in.capacity() * sizeof(float);
      if (bytes == 0) return;

      // The status can be dropped, since Sluice asks CUDA or HIP for the last error after a native call.
      sluice::NativeCall copy{.on_host = [=] { std::memcpy(to, from, bytes); }};
#if defined(__CUDACC__)
      copy.on_cuda = [=](cudaStream_t stream) { (void)cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); };
#elif defined(__HIP__)
      copy.on_hip = [=](hipStream_t stream) { (void)hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream); };
#elif defined(SYCL_LANGUAGE_VERSION)
      copy.on_sycl = [=](sluice::SyclQueue& queue) { queue.memcpy(to, from, bytes); };
#endif
      ctx.native(copy);
    }
  };
}  // namespace

SLUICE_MODULE(NativeCopy, "Copies a column with the runtime's own call, once for each event");
