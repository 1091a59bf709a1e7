#include <array>
#include <deque>

#include "HeterogeneousCore/Device/src/ReuseCache.h"
#include "HeterogeneousCore/Device/src/cuda/CudaGraph.h"
#include "HeterogeneousCore/Device/src/cuda/CudaMemory.h"
#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"
#include "HeterogeneousCore/Device/src/cuda/Probe.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    class CudaDevice final : public DeviceImpl {
     public:
      explicit CudaDevice(int index) : index_(index) {}

      std::string description() const override {
        cudaDeviceProp properties{};
        cuda_check(cudaGetDeviceProperties(&properties, index_));
        return fmt::format("{}, {} MiB, {}", properties.name, properties.totalGlobalMem >> 20,
                           runtime_backend == Backend::cuda
                               ? fmt::format("compute capability {}.{}", properties.major, properties.minor)
                               : architecture_of(properties));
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
                .architecture = architecture_of(gpu),
                .compute_capability = runtime_backend == Backend::cuda ? 10 * gpu.major + gpu.minor : 0,
                .shared_bytes_per_block = gpu.sharedMemPerBlock,
                .shared_bytes_per_multiprocessor = gpu.sharedMemPerMultiprocessor,
                .l2_cache_bytes = static_cast<std::size_t>(gpu.l2CacheSize),
                .bus_id = bus_id(),
                .limits = limits_of_current_device()};
      }

      void set_limits(DeviceLimits const& limits) override { set_device_limits(self(), limits); }

      int warp_size() const override {
        if (int size = 0; warp_size_ == 0) {
          cuda_check(cudaDeviceGetAttribute(&size, cudaDevAttrWarpSize, index_));
          warp_size_ = size;
        }
        return warp_size_;
      }

      bool can_run(NativeCall const& call) const override { return call.*runtime_form != nullptr; }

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
          RuntimeStream handle = nullptr;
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

      std::shared_ptr<void const> load_kernel(std::string const& binary, char const* name) override {
        return load_runtime_kernel(self(), binary, name);
      }

     private:
      Device self() const { return Device(runtime_backend, index_); }

      int index_;
      mutable std::atomic<int> warp_size_ = 0;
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
          reason_ = explain_no_devices(status);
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

  BackendImpl& gpu_backend_impl() {
    static auto* const backend = new CudaBackend;
    return *backend;
  }
}  // namespace sluice::detail

sluice::Backend sluice::gpu_backend() { return detail::runtime_backend; }
