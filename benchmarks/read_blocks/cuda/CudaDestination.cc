#include <array>

#include "benchmarks/chain_baselines/Cuda.h"
#include "benchmarks/read_blocks/Destination.h"

namespace read_blocks {
  namespace {
    using baselines::cuda_check;

    class CudaDestination final : public Destination {
     public:
      void* reserve() override {
        current_ = (current_ + 1) % slots_.size();
        cuda_check(cudaStreamSynchronize(slots_[current_].stream.get()));
        return slots_[current_].pinned.get();
      }

      void submit(std::size_t bytes) override {
        auto const& [pinned, device, stream] = slots_[current_];
        cuda_check(cudaMemcpyAsync(device.get(), pinned.get(), bytes, cudaMemcpyHostToDevice, stream.get()));
      }

      void finish() override {
        for (auto const& slot : slots_) cuda_check(cudaStreamSynchronize(slot.stream.get()));
      }

     private:
      struct Slot {
        baselines::PinnedFloats pinned = baselines::allocate_pinned(block_bytes / sizeof(float));
        baselines::DeviceFloats device = baselines::allocate_device(block_bytes / sizeof(float));
        baselines::Stream stream = baselines::make_stream();
      };

      /// One is read into while the other is uploaded.
      std::array<Slot, 2> slots_;
      std::size_t current_ = 0;
    };
  }  // namespace

  std::unique_ptr<Destination> make_cuda_destination() { return std::make_unique<CudaDestination>(); }
}  // namespace read_blocks
