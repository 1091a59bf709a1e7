#include <rmm/device_uvector.hpp>
#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Memory/interface/CudaForeignResource.h"
#include "HeterogeneousCore/Memory/interface/CudaResourceView.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "benchmarks/allocators/Contender.h"

namespace allocators {
  namespace {
    constexpr std::size_t alignment = 256;

    struct RmmPool {
      static constexpr bool keeps_memory = true;

      struct Way {
        void* allocate(std::size_t bytes) const { return pool->allocate(handle, bytes, alignment); }
        void deallocate(void* data, std::size_t bytes) const { pool->deallocate(handle, data, bytes, alignment); }

        rmm::mr::pool_memory_resource* pool;
        sluice::Stream stream;
        cuda::stream_ref handle;
      };

      explicit RmmPool(sluice::Device) {}

      std::size_t held_bytes() const { return pool.pool_size(); }
      Way for_stream(sluice::Stream const& stream) { return {&pool, stream, cuda::stream_ref(stream.cuda_handle())}; }

      rmm::mr::pool_memory_resource pool{rmm::mr::cuda_memory_resource(), 0};
    };

    /// The pool is as large as one vector, so each library must get the very block that the other has freed.
    void check_sharing(std::shared_ptr<sluice::MemoryResource> const& for_sluice,
                       rmm::device_async_resource_ref for_rmm, std::size_t size) {
      sluice::Stream const stream(for_sluice->device());
      cuda::stream_ref const handle(stream.cuda_handle());
      sluice::Queue queue(sluice::Stream(stream.device()), for_sluice);
      int const* address = nullptr;
      {
        rmm::device_uvector<int> const theirs(size, handle, for_rmm);
        address = theirs.data();
        try {
          queue.make<int>(1);
          throw sluice::Error("RMM and Sluice do not share one pool");
        } catch (sluice::OutOfMemory const&) {  // NOLINT(bugprone-empty-catch): as it must
        }
      }
      auto const ours = queue.make<int>(static_cast<std::int64_t>(size));
      queue.fill(ours, 7);
      if (ours.device_pointer() != address || queue.read(ours) != std::vector(size, 7)) {
        throw sluice::Error("a block of RMM's did not pass to Sluice");
      }
    }
  }  // namespace

  Contender rmm_contender(sluice::Device device) {
    constexpr std::size_t bytes = 1 << 20;
    rmm::mr::pool_memory_resource theirs(rmm::mr::cuda_memory_resource(), bytes, bytes);
    check_sharing(sluice::from_cuda_resource(theirs, device), theirs, bytes / sizeof(int));
    auto const ours =
        std::make_shared<sluice::PoolResource>(std::make_shared<sluice::DirectResource>(device), bytes, bytes);
    sluice::CudaResourceView view(ours);
    check_sharing(ours, view, bytes / sizeof(int));
    return contender<RmmPool>("RMM's pool", device);
  }
}  // namespace allocators
