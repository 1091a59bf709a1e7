// Thrust, `cuda::mr`, and streams that belong to others.

#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include "HeterogeneousCore/Device/interface/CudaCheck.h"
#include "HeterogeneousCore/Memory/interface/CudaForeignResource.h"
#include "HeterogeneousCore/Memory/interface/CudaResourceView.h"
#include "HeterogeneousCore/Memory/interface/CudaThrust.h"
#include "HeterogeneousCore/Memory/interface/LimitingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"
#include "test/HeterogeneousCore/Memory/Marks.h"
#include "test/HeterogeneousCore/Memory/Recipes.h"

using namespace sluice;
using namespace sluice::test;

namespace {
  auto counted_pool(Device device, MemoryKind kind = MemoryKind::device) {
    auto const pool = std::make_shared<PoolResource>(std::make_shared<DirectResource>(device, kind), 0, 8 << 20);
    return std::make_shared<StatisticsAdaptor>(pool);
  }

  static_assert(cuda::mr::resource_with<CudaResourceView<>, cuda::mr::device_accessible>);
  static_assert(!cuda::mr::resource_with<CudaResourceView<>, cuda::mr::host_accessible>);
  static_assert(cuda::mr::resource_with<CudaResourceView<MemoryKind::pinned>, cuda::mr::host_accessible>);
#if CCCL_VERSION < 3001000
  using Reference = cuda::mr::async_resource_ref<cuda::mr::device_accessible>;
#else
  using Reference = cuda::mr::resource_ref<cuda::mr::device_accessible>;
#endif
}  // namespace

TEST_CASE("a resource keeps its order on the way through cuda::mr and back") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const pool = counted_pool(device);
  CudaResourceView view(pool);
  auto const back = from_cuda_resource(Reference(view), device);
  Marker stalled(device);
  Marker other(device);
  auto const block = stalled.allocate(*back, 8 << 20, 1);
  CHECK(pool->bytes().live == 8 << 20);
  CHECK_THROWS_AS(view.allocate_sync(1), std::bad_alloc);
  CHECK_THROWS_AS(back->allocate(1, other.queue.stream()), OutOfMemory);
  stalled.stall();
  stalled.free(*back, block);
  other.free(*back, other.allocate(*back, 8 << 20, 2));
  CHECK(other.overwritten() + stalled.overwritten() == 0);
  CHECK(pool->bytes().live == 0);
}

TEST_CASE("a borrowed stream may be destroyed after a free, while its work is pending", "[resource]") {
  SKIP_WITHOUT_GPU;
  Device const device(Backend::cuda);
  auto const& recipe = recipes()[GENERATE(range(0UL, recipes().size()))];
  INFO("of " << recipe.name);
  Subject const subject(recipe, device);
  Marker stalled(device);
  Marker other(device);
  constexpr int bytes = 4096;
  auto const seen = other.queue.make<char>(bytes);
  for (char round = 1; round < 4; ++round) {
    cudaStream_t handle = nullptr;
    cuda_check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
    Stream const borrowed(device, handle);
    void* const block = subject->allocate(bytes, borrowed);
    cuda_check(cudaMemsetAsync(block, round, bytes, handle));
    stalled.stall();
    borrowed.wait_for(stalled.queue.record());
    cuda_check(cudaMemcpyAsync(seen.device_pointer(), block, bytes, cudaMemcpyDefault, handle));
    auto const copied = borrowed.record();
    subject->deallocate(block, bytes, Stream(device, handle));
    cuda_check(cudaStreamDestroy(handle));
    other.free(*subject.resource, other.allocate(*subject.resource, bytes, 100));
    CHECK(other.overwritten() == 0);
    copied.wait();
    CHECK(std::ranges::count(other.queue.read(seen), round) == bytes);
  }
}

TEST_CASE("the native calls of a batch share one block of temporary memory") {
  SKIP_WITHOUT_GPU;
  auto const pool = counted_pool(Device(Backend::cuda));
  Queue queue(Stream(pool->device()), pool);
  queue.batch(20, [&](Index) {
    queue.native([view = CudaResourceView(queue.memory())](cudaStream_t stream) mutable {
      view.deallocate(cuda::stream_ref(stream), view.allocate(cuda::stream_ref(stream), 1 << 20), 1 << 20);
    });
  });
  CHECK(pool->bytes().peak == 1 << 20);
}

TEST_CASE("Thrust sorts with memory from a resource, on a queue and in a native call") {
  SKIP_WITHOUT_GPU;
  Device const device(Backend::cuda);
  auto const pool = counted_pool(device);
  Queue queue(Stream(device), pool);
  constexpr int size = 100000;
  std::vector<int> values(size);
  for (int i = 0; i < size; ++i) values[i] = i * 7919 % size;
  {
    thrust::device_vector<int, ThrustAllocator<int>> vector(values.begin(), values.end(),
                                                            ThrustAllocator<int>(pool, queue.stream()));
    CHECK(pool->bytes().live == size * sizeof(int));
    DeviceSpan const span(vector.data().get(), size);
    if (GENERATE(false, true)) {
      queue.native([=, memory = queue.memory()](cudaStream_t stream) {
        thrust::sort(thrust_policy(memory, stream), span.device_pointer(), span.device_pointer() + size);
      });
    } else {
      thrust::sort(thrust_policy(queue.memory(), queue.stream()), vector.begin(), vector.end());
    }
    std::ranges::sort(values);
    CHECK((queue.read(span) == values));
    CHECK(pool->bytes().peak >= 2 * size * sizeof(int));
    decltype(vector) other(10, ThrustAllocator<int>(counted_pool(device), queue.stream()));
    other = std::move(vector);
    vector.swap(other);
    CHECK_THROWS_AS(vector.resize(size * 100), std::bad_alloc);
  }
  CHECK(pool->bytes().live == 0);
}
#endif
