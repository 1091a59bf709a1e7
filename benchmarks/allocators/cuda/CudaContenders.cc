#include "HeterogeneousCore/Device/interface/CudaCheck.h"
#include "benchmarks/allocators/Contender.h"

namespace allocators {
  namespace {
    std::size_t free_device_bytes() {
      std::size_t free = 0;
      std::size_t total = 0;
      cuda_check(cudaMemGetInfo(&free, &total));
      return free;
    }

    struct Malloc {
      static constexpr bool keeps_memory = false;

      explicit Malloc(sluice::Device) {
        cuda_check(cudaDeviceSynchronize());
        free_at_start = free_device_bytes();
      }

      std::size_t held_bytes() const { return free_at_start - std::min(free_at_start, free_device_bytes()); }
      Malloc for_stream(sluice::Stream const&) const { return *this; }

      static void* allocate(std::size_t bytes) {
        void* data = nullptr;
        cuda_check(cudaMalloc(&data, bytes));
        return data;
      }
      static void deallocate(void* data, std::size_t) { cudaFree(data); }

      std::size_t free_at_start = 0;
    };

    /// The device's default pool, told to keep its memory.
    struct MallocAsync {
      static constexpr bool keeps_memory = true;

      struct Way {
        void* allocate(std::size_t bytes) const {
          void* data = nullptr;
          cuda_check(cudaMallocAsync(&data, bytes, handle));
          return data;
        }
        void deallocate(void* data, std::size_t) const { cudaFreeAsync(data, handle); }

        sluice::Stream stream;
        cudaStream_t handle;
      };

      explicit MallocAsync(sluice::Device device) {
        std::uint64_t keep = UINT64_MAX;
        cuda_check(cudaDeviceGetDefaultMemPool(&pool, device.index()));
        cuda_check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
      }

      ~MallocAsync() {
        cudaDeviceSynchronize();
        cudaMemPoolTrimTo(pool, 0);
      }

      std::size_t held_bytes() const {
        std::uint64_t bytes = 0;
        cuda_check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &bytes));
        return bytes;
      }

      static Way for_stream(sluice::Stream const& stream) { return {stream, stream.cuda_handle()}; }

      cudaMemPool_t pool = nullptr;
    };
  }  // namespace

  std::vector<Contender> cuda_contenders(sluice::Device device) {
    return {contender<Malloc>("cudaMalloc", device), contender<MallocAsync>("cudaMallocAsync", device)};
  }
}  // namespace allocators
