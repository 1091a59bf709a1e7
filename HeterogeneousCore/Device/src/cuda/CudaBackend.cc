#include <array>
#include <deque>
#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/src/ReuseCache.h"
#include "HeterogeneousCore/Device/src/cuda/AllocationRange.h"
#include "HeterogeneousCore/Device/src/cuda/CudaGraph.h"
#include "HeterogeneousCore/Device/src/cuda/CudaMemory.h"
#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"
#include "HeterogeneousCore/Device/src/cuda/Probe.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    std::size_t limit_of_current_device(cudaLimit limit) {
      std::size_t bytes = 0;
      cuda_check(cudaDeviceGetLimit(&bytes, limit));
      return bytes;
    }

    class CudaDevice final : public DeviceImpl {
     public:
      explicit CudaDevice(int index) : index_(index) {}

      std::string description() const override {
        cudaDeviceProp properties{};
        cuda_check(cudaGetDeviceProperties(&properties, index_));
        return fmt::format("{}, {} MiB, compute capability {}.{}", properties.name, properties.totalGlobalMem >> 20,
                           properties.major, properties.minor);
      }

      DeviceProperties properties() const override {
        DeviceGuard const guard(self());
        cudaDeviceProp gpu{};
        cuda_check(cudaGetDeviceProperties(&gpu, index_));
        return {.name = gpu.name,
                .memory_bytes = gpu.totalGlobalMem,
                .multiprocessors = gpu.multiProcessorCount,
                .threads_per_multiprocessor = gpu.maxThreadsPerMultiProcessor,
                .threads_per_block = gpu.maxThreadsPerBlock,
                .warp_size = gpu.warpSize,
                .compute_capability = 10 * gpu.major + gpu.minor,
                .shared_bytes_per_block = gpu.sharedMemPerBlock,
                .shared_bytes_per_multiprocessor = gpu.sharedMemPerMultiprocessor,
                .l2_cache_bytes = static_cast<std::size_t>(gpu.l2CacheSize),
                .bus_id = bus_id(),
                .limits = {.stack_bytes = limit_of_current_device(cudaLimitStackSize),
                           .heap_bytes = limit_of_current_device(cudaLimitMallocHeapSize),
                           .printf_bytes = limit_of_current_device(cudaLimitPrintfFifoSize)}};
      }

      void set_limits(DeviceLimits const& limits) override {
        if (limits.stack_bytes) set_limit(cudaLimitStackSize, "stack_bytes", *limits.stack_bytes);
        if (limits.heap_bytes) set_limit(cudaLimitMallocHeapSize, "heap_bytes", *limits.heap_bytes);
        if (limits.printf_bytes) set_limit(cudaLimitPrintfFifoSize, "printf_bytes", *limits.printf_bytes);
      }

      std::string bus_id() const override {
        std::array<char, 32> id{};
        cuda_check(cudaDeviceGetPCIBusId(id.data(), id.size(), index_));
        return id.data();
      }

      void check_usable() const override {
        DeviceGuard const guard(self());
        probe_current_device();
      }

      void* allocate(std::size_t bytes, MemoryKind kind) override { return cuda_allocate(self(), bytes, kind); }

      void deallocate(void* data, std::size_t, MemoryKind kind) noexcept override {
        try {
          DeviceGuard const guard(self());
          cuda_free(data, kind);
        } catch (Error const&) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses, and waits report that
        }
      }

      bool has_managed_memory() const override { return true; }
      void* allocate_managed(std::size_t bytes) override { return cuda_allocate_managed(self(), bytes); }

      void prefetch(void const* data, std::size_t bytes, MemoryKind to, StreamImpl& stream) override {
        cuda_prefetch(data, bytes, to, stream);
      }

      std::unique_ptr<DriverPool> make_pool(std::size_t release_threshold) override {
        return make_cuda_pool(self(), release_threshold);
      }

      std::size_t bytes_to_end_of_block(void const* data) const override { return bytes_to_end_of_allocation(data); }

      std::shared_ptr<StreamImpl> stream(Device owner) override {
        return streams_.get([&] {
          DeviceGuard const guard(owner);
          cudaStream_t handle = nullptr;
          cuda_check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
          return std::make_unique<CudaStream>(owner, handle);
        });
      }

      std::shared_ptr<EventImpl> event() override {
        return events_.get([&] {
          DeviceGuard const guard(self());
          return std::make_unique<CudaEvent>();
        });
      }

      std::unique_ptr<LaunchGraph> make_graph(std::span<KernelLaunch const> launches) override {
        DeviceGuard const guard(self());
        return make_cuda_graph(launches);
      }

     private:
      Device self() const { return Device(Backend::cuda, index_); }

      void set_limit(cudaLimit limit, std::string_view name, std::size_t bytes) {
        DeviceGuard const guard(self());
        std::scoped_lock const lock(limits_mutex_);
        // A limit that a kernel has used cannot be set even to what it is, yet a job must be able to run twice.
        auto const present = limit_of_current_device(limit);
        if (present == bytes || last_change_[limit] == std::pair(bytes, present)) return;
        try {
          cuda_check(cudaDeviceSetLimit(limit, bytes));
        } catch (Error const& error) {
          throw DeviceError("cuda device {} cannot change {} from {} to {}: that is too much{}; {}", index_, name,
                            present, bytes, limit == cudaLimitStackSize ? "" : ", or a kernel has already used it",
                            error.what());
        }
        last_change_[limit] = {bytes, limit_of_current_device(limit)};
      }

      int index_;
      std::mutex limits_mutex_;
      /// What was asked for, and what the driver rounded it to.
      std::map<cudaLimit, std::pair<std::size_t, std::size_t>> last_change_;
      ReuseCache<CudaStream> streams_;
      ReuseCache<CudaEvent> events_;
    };

    class CudaBackend final : public BackendImpl {
     public:
      CudaBackend() {
        // Without a driver the call leaves the count unwritten.
        int count = 0;
        if (auto const status = cudaGetDeviceCount(&count); status != cudaSuccess) {
          static_cast<void>(cudaGetLastError());
          count = 0;
          reason_ = status == cudaErrorInsufficientDriver
                        ? fmt::format("no NVIDIA driver, or one too old for CUDA {}", CUDART_VERSION / 1000)
                        : cudaGetErrorString(status);
        } else if (count == 0) {
          reason_ = "the driver found no GPU";
        }
        for (int index = 0; index < count; ++index) devices_.emplace_back(index);
      }

      int device_count() const override { return static_cast<int>(devices_.size()); }
      std::string why_unavailable() const override { return reason_; }
      DeviceImpl& device(int index) override { return devices_[index]; }

      int current() const override {
        int index = 0;
        cuda_check(cudaGetDevice(&index));
        return index;
      }

      void set_current(int index) override { cuda_check(cudaSetDevice(index)); }

     private:
      std::deque<CudaDevice> devices_;
      std::string reason_;
    };
  }  // namespace

  CudaRuntime cuda_runtime() { return {CUDART_VERSION / 1000, reinterpret_cast<void const*>(&cudaGetLastError)}; }

  BackendImpl& cuda_backend() {
    static auto* const backend = new CudaBackend;
    return *backend;
  }
}  // namespace sluice::detail
