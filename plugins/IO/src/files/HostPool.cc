#include "plugins/IO/src/files/HostPool.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <mutex>
#include <new>

#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::io {
  namespace {
#ifdef __SANITIZE_ADDRESS__
    constexpr std::size_t least_pooled_bytes = SIZE_MAX;  // It cannot see the ends of blocks within a pool.
#else
    constexpr std::size_t least_pooled_bytes = std::size_t{32} << 10;
#endif
    constexpr std::size_t most_idle_bytes = std::size_t{64} << 20;

    /// Only the pages that are used take memory. But all count against the limits that `ulimit` sets.
    std::size_t first_chunk_bytes() {
      auto const is_limited = [](auto resource) {
        rlimit limit{};
        return ::getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
      };
      return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ? 0 : std::size_t{256} << 20;
    }

    class MappedPages final : public MemoryResource {
     public:
      MappedPages() : MemoryResource(Device::host(), MemoryKind::device) {}

     private:
      void* do_allocate(std::size_t bytes, Stream const&) override {
        void* const data = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (data == MAP_FAILED) throw OutOfMemory("out of host memory: {} bytes were asked for", bytes);
        ::madvise(data, bytes, MADV_HUGEPAGE);
        return data;
      }

      void do_deallocate(void* data, std::size_t bytes, Stream const&) noexcept override { ::munmap(data, bytes); }
    };

    class HostPool {
     public:
      static HostPool& instance() {
        // Never destroyed, since a buffer may outlive any static object.
        static auto* const pool = new HostPool;
        return *pool;
      }

      void* allocate(std::size_t bytes) {
        std::scoped_lock const lock(mutex_);
        if (!pool_) pool_ = std::make_unique<PoolResource>(std::make_shared<MappedPages>(), first_chunk_bytes());
        void* const data = pool_->allocate(bytes, stream_);
        peak_bytes_ = std::max(peak_bytes_, live_bytes_ += bytes);
        return data;
      }

      void deallocate(void* data, std::size_t bytes) noexcept {
        std::scoped_lock const lock(mutex_);
        pool_->deallocate(data, bytes, stream_);
        live_bytes_ -= bytes;
        if (live_bytes_ > 0 || peak_bytes_ <= most_idle_bytes) return;
        pool_.reset();
        peak_bytes_ = 0;
      }

     private:
      std::mutex mutex_;
      Stream stream_{Device::host()};
      std::unique_ptr<PoolResource> pool_;
      std::size_t live_bytes_ = 0;
      std::size_t peak_bytes_ = 0;
    };
  }  // namespace

  void* allocate_pooled(std::size_t bytes) {
    if (bytes < least_pooled_bytes) return ::operator new(bytes, std::align_val_t{pooled_alignment});
    try {
      return HostPool::instance().allocate(bytes);
    } catch (OutOfMemory const&) {
      throw std::bad_alloc();  // A job would take the other for the device's, and try smaller batches.
    }
  }

  void free_pooled(void* data, std::size_t bytes) noexcept {
    bytes < least_pooled_bytes ? ::operator delete(data, std::align_val_t{pooled_alignment})
                               : HostPool::instance().deallocate(data, bytes);
  }
}  // namespace sluice::io
