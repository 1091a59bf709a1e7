#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "test/support/Backends.h"

using namespace sluice;

#ifdef __CUDACC__
namespace {
  SLUICE_KERNEL void use_heap(Index i, View<int> succeeded) {
    void* volatile block = malloc(16);
    succeeded[i] = block != nullptr;
    free(block);
  }
}  // namespace
#endif

TEST_CASE("every device has properties that fit its description") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const properties = device.properties();
  CHECK(!properties.name.empty());
  if (backend != Backend::emulated) CHECK_THAT(device.description(), mentions(properties.name));
  CHECK(properties.memory_bytes > std::size_t{1} << 28);
  CHECK(properties.multiprocessors >= 1);
  CHECK(properties.warp_size == (backend == Backend::emulated ? 1 : device.warp_size()));
  if (backend == Backend::cuda) CHECK(properties.warp_size == 32);
  CHECK((device.warp_size() == 1) == (backend == Backend::cpu || backend == Backend::sycl));
  CHECK(properties.architecture.empty() != test::is_gpu(backend));
  CHECK((properties.compute_capability >= 50) == (backend == Backend::cuda));
  CHECK((properties.shared_bytes_per_block >= 48 << 10) == test::is_gpu(backend));
  CHECK(properties.limits.heap_bytes.has_value() == (backend == Backend::cuda || backend == Backend::emulated));
}

TEST_CASE("the properties of an emulated device give the size that it was set to") {
  test::EmulatedOptions const small({.device_bytes = 12345});
  CHECK(Device(Backend::emulated, 3).properties().memory_bytes == 12345);
}

TEST_CASE("setting one limit leaves the others as they were") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  auto const before = device.properties().limits;
  auto expected = before;
  if (before.stack_bytes) expected.stack_bytes = 8192;
  device.set_limits({.stack_bytes = 8192});
  CHECK(device.properties().limits == expected);
  device.set_limits(before);
  CHECK(device.properties().limits == before);
}

#ifdef __CUDACC__
TEST_CASE("a heap limit that a kernel has used can be asked for again, but not changed", "[failing-cuda-call]") {
  SKIP_WITHOUT_GPU;
  Device const device(Backend::cuda);
  constexpr std::size_t uneven_bytes = (32 << 20) + 1;
  device.set_limits({.heap_bytes = uneven_bytes});
  CHECK(device.properties().limits.heap_bytes.value_or(0) >= 32 << 20);
  Queue queue(device);
  auto const succeeded = queue.make<int>(1);
  queue.launch<use_heap>(1, succeeded);
  CHECK(queue.read(succeeded) == std::vector{1});
  device.set_limits({.heap_bytes = uneven_bytes});
  CHECK_THROWS_WITH(device.set_limits({.heap_bytes = 64 << 20}), mentions("a kernel has already used it"));
}
#endif
