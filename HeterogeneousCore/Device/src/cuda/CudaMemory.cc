#include "HeterogeneousCore/Device/src/cuda/CudaMemory.h"

#include "HeterogeneousCore/Device/src/ReuseCache.h"
#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"
#include "HeterogeneousCore/Device/src/cuda/HugePages.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    template <class Call>
    void* allocate_by(Device device, std::size_t bytes, std::string_view memory, Call call) {
      DeviceGuard const guard(device);
      void* data = nullptr;
      try {
        call(&data);
      } catch (OutOfMemory const& error) {
        throw OutOfMemory("out of {} memory: {} bytes were asked for; {}", memory, bytes, error.what());
      }
      return data;
    }

    bool has(Device device, cudaDeviceAttr attribute) {
      int value = 0;
      cuda_check(cudaDeviceGetAttribute(&value, attribute, device.index()));
      return value != 0;
    }

    /// Lives in its device's cache for good: a pool that is destroyed with frees pending can crash the driver later.
    struct PoolHandle {
      explicit PoolHandle(Device device) {
        DeviceGuard const guard(device);
        cudaMemPoolProps properties{};
        properties.allocType = cudaMemAllocationTypePinned;
        properties.location = {cudaMemLocationTypeDevice, device.index()};
        cuda_check(cudaMemPoolCreate(&pool, &properties));
      }

      cudaMemPool_t pool = nullptr;
    };

    std::shared_ptr<PoolHandle> take_pool(Device device) {
      static auto* const caches = new std::vector<ReuseCache<PoolHandle>>(device_count(runtime_backend));
      return (*caches)[device.index()].get([&] { return std::make_unique<PoolHandle>(device); });
    }

    class CudaPool final : public DriverPool {
     public:
      explicit CudaPool(Device device) : device_(device), handle_(take_pool(device)), pool_(handle_->pool) {}

      // What pending frees still hold goes back at the next wait.
      ~CudaPool() override {
        try {
          DeviceGuard const guard(device_);
          set_release_threshold(0);
          cuda_check(cudaMemPoolTrimTo(pool_, 0));
        } catch (...) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses, and waits report that
        }
      }

      void set_release_threshold(std::uint64_t bytes) {
        DeviceGuard const guard(device_);
        cuda_check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &bytes));
      }

      void* allocate(std::size_t bytes, StreamImpl& stream) override {
        return allocate_by(device_, bytes, "device", [&](void** data) {
          try {
            cuda_check(cudaMallocFromPoolAsync(data, bytes, pool_, handle_of(stream)));
          } catch (OutOfMemory const&) {
            // The driver can join freed blocks only once their frees have run.
            stream.wait();
            cuda_check(cudaMallocFromPoolAsync(data, bytes, pool_, handle_of(stream)));
          }
        });
      }

      void deallocate(void* data, StreamImpl& stream) override {
        DeviceGuard const guard(device_);
        cuda_check(cudaFreeAsync(data, handle_of(stream)));
      }

      std::size_t held_bytes() const override {
        DeviceGuard const guard(device_);
        std::uint64_t bytes = 0;
        cuda_check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &bytes));
        return bytes;
      }

     private:
      Device device_;
      std::shared_ptr<PoolHandle> handle_;
      cudaMemPool_t pool_;
    };
  }  // namespace

  void* cuda_allocate(Device device, std::size_t bytes, MemoryKind kind) {
    if (kind == MemoryKind::device) {
      return allocate_by(device, bytes, "device", [&](void** data) { cuda_check(cudaMalloc(data, bytes)); });
    }
    return allocate_by(device, bytes, "pinned", [&](void** data) {
      *data = HugePages::instance().pin(bytes);
      if (*data) return;
      cuda_check(cudaHostAlloc(data, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
    });
  }

  void cuda_free(void* data, MemoryKind kind) {
    if (kind == MemoryKind::device) return cuda_check(cudaFree(data));
    if (!HugePages::instance().unpin(data)) cuda_check(cudaFreeHost(data));
  }

  void* cuda_allocate_managed(Device device, std::size_t bytes) {
    return allocate_by(device, bytes, "managed", [&](void** data) { cuda_check(cudaMallocManaged(data, bytes)); });
  }

  void cuda_prefetch(void const* data, std::size_t bytes, MemoryKind to, StreamImpl& stream) {
    if (!has(stream.device, cudaDevAttrConcurrentManagedAccess)) return;
    DeviceGuard const guard(stream.device);
    bool const to_device = to == MemoryKind::device;
#if defined(CUDART_VERSION) && CUDART_VERSION >= 13000
    cudaMemLocation const place{to_device ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, stream.device.index()};
    cuda_check(cudaMemPrefetchAsync(data, bytes, place, 0, handle_of(stream)));
#else
    int const place = to_device ? stream.device.index() : cudaCpuDeviceId;
    cuda_check(cudaMemPrefetchAsync(data, bytes, place, handle_of(stream)));
#endif
  }

  std::unique_ptr<DriverPool> make_cuda_pool(Device device, std::size_t release_threshold) {
    if (!has(device, cudaDevAttrMemoryPoolsSupported)) return nullptr;
    auto pool = std::make_unique<CudaPool>(device);
    pool->set_release_threshold(release_threshold);
    return pool;
  }
}  // namespace sluice::detail
