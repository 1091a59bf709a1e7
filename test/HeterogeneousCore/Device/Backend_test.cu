// What every back end owes the rest of Sluice, tried through its streams alone.

#include <atomic>
#include <numeric>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  /// A block straight from the back end.
  struct RawBlock {
    RawBlock(Device owner, std::size_t size, MemoryKind memory)
        : device(owner), bytes(size), kind(memory), data(static_cast<int*>(owner.impl().allocate(size, memory))) {}
    RawBlock(RawBlock const&) = delete;
    ~RawBlock() { device.impl().deallocate(data, bytes, kind); }

    Device device;
    std::size_t bytes;
    MemoryKind kind;
    int* data;
  };

  SLUICE_KERNEL void product_and_sum(Index i, View<float> out, View<double> wide, float a, float c) {
    out[i] = a * a + c;
    wide[i] = (1 + 0x1p-30 * a) * (1 - 0x1p-30 * a) + c / -c;
  }

  SLUICE_KERNEL void hard_floats(Index i, View<float const> in, View<float> out) {
    out[3 * i] = in[i] / in[(i + 1) % in.size()];
    out[3 * i + 1] = sluice::sqrt(in[i]);
    out[3 * i + 2] = sluice::fmod(in[i], in[(i + 7) % in.size()]);
  }

  struct LongArgument {
    int values[700];
  };

  SLUICE_KERNEL void read_argument(Index i, View<int> out, LongArgument argument) { out[i] = argument.values[i]; }

  SLUICE_KERNEL void slowly_set(Index, int* counter) {
    while (atomic_add(*counter, 1) < 99'999) {
    }
  }

  SLUICE_KERNEL void read_first(Index i, View<int const> in, View<int> out) { out[i] = in[0]; }
}  // namespace

TEST_CASE("each back end is found by its name, and one at most runs device code in a build") {
  for (auto const backend : all_backends) {
    CHECK(backend_named(name_of(backend)) == backend);
    CHECK((device_count(backend) == 0) != why_unavailable(backend).empty());
    if (!test::is_gpu(backend) || backend == gpu_backend()) continue;
    CHECK_THROWS_WITH(Device(backend), mentions("was built without"));
  }
  CHECK(!backend_named("auto"));
}

TEST_CASE("a back end that is not proven on hardware says so, and is never chosen unasked") {
  for (auto const backend : {Backend::hip, Backend::sycl}) {
    CHECK(!caveat_of(backend).empty());
    CHECK(default_device().backend() != backend);
  }
}

TEST_CASE("a back end's blocks are aligned, and it knows where they end", "[failing-cuda-call]") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  RawBlock const block(device, 4096, GENERATE(MemoryKind::device, MemoryKind::pinned));
  CHECK(reinterpret_cast<std::uintptr_t>(block.data) % detail::block_alignment == 0);
  if (!device.capabilities().is_host) CHECK(device.impl().bytes_to_end_of_block(block.data + 24) == 4000);
  CHECK_THROWS_AS(RawBlock(device, std::size_t{1} << 60, MemoryKind::device), OutOfMemory);
}

TEST_CASE("a stream keeps the order of its copies and host calls, and another can wait for it") {
  FOR_EACH_BACKEND;
  Device const device(backend);
  constexpr std::size_t count = 1 << 20;
  constexpr std::size_t bytes = count * sizeof(int);
  RawBlock const there(device, bytes, MemoryKind::device);
  RawBlock const from(device, bytes, MemoryKind::pinned);
  RawBlock const to(device, bytes, MemoryKind::pinned);
  Stream const first(device);
  Stream const second(device);
  for (int round = 0; round < 5; ++round) {
    first.submit()->call_on_host([&] { std::iota(from.data, from.data + count, round); });
    first.submit()->copy(there.data, from.data, bytes);
    second.wait_for(first.record());
    second.submit()->copy(to.data, there.data, bytes);
    std::atomic<int> last = -1;
    second.submit()->call_on_host([&] { last = to.data[count - 1]; });
    auto const end = second.record();
    end.wait();
    CHECK(end.done());
    CHECK(last == round + static_cast<int>(count) - 1);
    CHECK(std::equal(to.data, to.data + count, from.data));
  }
}

TEST_CASE("a stream that waits for another's mark starts after that one's kernel has ended") {
  FOR_EACH_BACKEND;
  Queue first{Device(backend)};
  Queue second{Device(backend)};
  auto const counter = first.make<int>(1);
  auto const seen = second.make<int>(1);
  for (int round = 0; round < 5; ++round) {
    first.fill(counter, 0);
    first.launch<slowly_set>(1, counter);
    second.stream().wait_for(first.stream().record());
    second.launch<read_first>(1, counter, seen);
    CHECK(second.read(seen) == std::vector{100'000});
  }
}

TEST_CASE("launches that follow each other keep their own arguments, however long") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  constexpr Index size = std::extent_v<decltype(LongArgument::values)>;
  auto const out = queue.make<int>(std::int64_t{3} * size);
  LongArgument argument{};
  for (Index first = 0; first < 3 * size; first += size) {
    std::iota(argument.values, argument.values + size, first);
    queue.launch<read_argument>(size, out.subspan(first, size), argument);
  }
  std::vector<int> expected(std::size_t{3} * size);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK((queue.read(out) == expected));
}

TEST_CASE("no back end fuses a product with a sum") {
  FOR_EACH_BACKEND;
  Queue queue{Device(backend)};
  auto const out = queue.make<float>(64);
  auto const wide = queue.make<double>(64);
  // The product's last bit, 2^-24, is lost only if it is rounded before the sum.
  queue.launch<product_and_sum>(64, out, wide, 1 + 0x1p-12F, -(1 + 0x1p-11F));
  CHECK(queue.read(out) == std::vector<float>(64, 0));
  CHECK(queue.read(wide) == std::vector<double>(64, 0));
}

TEST_CASE("every back end rounds quotients, roots and remainders exactly, and keeps subnormal floats") {
  FOR_EACH_BACKEND;
  std::vector<float> values(20'000);
  std::uint64_t state = 22;
  for (auto& value : values)
    value = bit_cast<float>(static_cast<std::uint32_t>(1 + detail::next_random(state) % 0x7f7fffff));
  std::vector<float> expected(3 * values.size());
  auto const size = static_cast<Index>(values.size());
  for (Index i = 0; i < size; ++i) hard_floats(i, {values.data(), size}, {expected.data(), 3 * size});
  Queue queue{Device(backend)};
  auto const out = queue.make<float>(std::int64_t{3} * size);
  auto const in = queue.make<float>(size);
  queue.upload(in, values);
  queue.launch<hard_floats>(size, in, out);
  CHECK((queue.read(out) == expected));
}

TEST_CASE("an emulated warp has 32 or 64 threads") {
  int const size = GENERATE(32, 64);
  test::EmulatedOptions const chosen({.warp_size = size});
  CHECK(Device(Backend::emulated, 1).warp_size() == size);
  CHECK_THROWS_WITH(emulated::configure({.warp_size = 48}), mentions("32 or 64 threads"));
}
