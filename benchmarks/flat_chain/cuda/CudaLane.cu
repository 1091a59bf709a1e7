#include <chrono>

#include "benchmarks/chain_baselines/Cuda.h"
#include "benchmarks/flat_chain/Chain.h"

namespace flat_chain {
  namespace {
    using baselines::cuda_check;

    __global__ void add_one(float4 const* __restrict__ in, float4* __restrict__ out, unsigned count) {
      unsigned const i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i >= count) return;
      float4 const value = in[i];
      out[i] = make_float4(value.x + 1, value.y + 1, value.z + 1, value.w + 1);
    }

    class CudaLane final : public Lane {
     public:
      CudaLane(Ring const& ring, std::size_t most_samples)
          : ring_(ring),
            columns_{baselines::allocate_device(most_samples + 4), baselines::allocate_device(most_samples + 4)},
            results_(baselines::allocate_pinned(most_samples)) {}

      void submit(std::size_t first, std::size_t count) override {
        auto const column = [&](int step) { return reinterpret_cast<float4*>(columns_[step % 2].get()); };
        auto const vectors = static_cast<unsigned>((count + 3) / 4);
        cuda_check(cudaMemcpyAsync(column(0), &ring_.values[first], count * sizeof(float), cudaMemcpyHostToDevice,
                                   stream_.get()));
        for (int step = 0; step < steps; ++step) {
          add_one<<<(vectors + 255) / 256, 256, 0, stream_.get()>>>(column(step), column(step + 1), vectors);
        }
        cuda_check(cudaMemcpyAsync(results_.get(), column(steps), count * sizeof(float), cudaMemcpyDeviceToHost,
                                   stream_.get()));
      }

      float const* finish() override {
        cuda_check(cudaStreamSynchronize(stream_.get()));
        return results_.get();
      }

     private:
      Ring const& ring_;
      baselines::Stream stream_ = baselines::make_stream();
      baselines::DeviceFloats columns_[2];
      baselines::PinnedFloats results_;
    };
  }  // namespace

  double prepare_cuda(Ring& ring) {
    cuda_check(cudaHostRegister(ring.values.data(), ring.values.size() * sizeof(float), cudaHostRegisterDefault));
    constexpr std::size_t floats = std::size_t{16} << 20;
    constexpr int copies = 32;
    auto const from = baselines::allocate_pinned(floats);
    auto const to = baselines::allocate_device(floats);
    auto const upload = [&] {
      cuda_check(cudaMemcpy(to.get(), from.get(), floats * sizeof(float), cudaMemcpyHostToDevice));
    };
    upload();
    auto const start = std::chrono::steady_clock::now();
    for (int copy = 0; copy < copies; ++copy) upload();
    return copies * floats * sizeof(float) /
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  std::unique_ptr<Lane> make_cuda_lane(Ring const& ring, std::size_t most_samples) {
    return std::make_unique<CudaLane>(ring, most_samples);
  }
}  // namespace flat_chain
