// Each case has a bug that a GPU would often hide, and shows that the emulated back end does not.

#include <cmath>

#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Backends.h"

using namespace sluice;

namespace {
  SLUICE_KERNEL void twice(Index i, View<float const> in, View<float> out) { out[i] = 2 * in[i]; }

  SLUICE_KERNEL void running_count(Index i, int* counts) { counts[i] = i == 0 ? 0 : atomic_load(counts[i - 1]) + 1; }

  struct Cells {
    float value[64];
  };

  SLUICE_KERNEL void read_shared(Team<Cells> team, float* out) {
    team.once([&] { *out = team.shared().value[5]; });
  }

  SLUICE_KERNEL void count_in_one_phase(Team<> team, int* counts) {
    team.for_each(64, [&](Index i) { running_count(i, counts); });
  }

  Device emulated_device() { return Device(Backend::emulated); }
}  // namespace

TEST_CASE("emulated catches a missing wait") {
  test::EmulatedOptions const options({.seed = GENERATE(1U, 2U, 3U)});
  bool const waits = GENERATE(false, true);
  Queue maker(emulated_device());
  auto const data = maker.make<float>(1);
  maker.fill(data, 1);

  SECTION("on the host") {
    auto const host = maker.make_pinned<float>(1);
    maker.copy(host, data);
    if (waits) maker.wait();
    CHECK((host[0] == 1) == waits);
  }
  SECTION("between queues") {
    Queue reader(emulated_device());
    if (waits) reader.wait_for(maker.record());
    CHECK((reader.read(data)[0] == 1) == waits);
  }
}

TEST_CASE("emulated catches a block that is reused too early") {
  bool const waits = GENERATE(false, true);
  Queue owner(emulated_device());
  Queue reader(emulated_device());
  auto const result = reader.make<float>(1);
  {
    auto const block = owner.make<float>(1);
    owner.fill(block, 1);
    reader.wait_for(owner.record());
    reader.launch<twice>(1, block, result);
    if (waits) owner.wait_for(reader.record());
  }
  auto const reused = owner.make<float>(1);
  owner.fill(reused, 50);
  owner.wait();
  CHECK(reader.read(result)[0] == (waits ? 2 : 100));
}

TEST_CASE("emulated catches a read of memory that is unwritten or freed") {
  Queue queue(emulated_device());
  auto const out = queue.make<float>(1);
  queue.fill(out, 0);
  SECTION("new") { queue.launch<twice>(1, queue.make<float>(1), out); }
  SECTION("from the cache") {
    queue.fill(queue.make<float>(1), 1);
    queue.launch<twice>(1, queue.make<float>(1), out);
  }
  SECTION("freed") {
    DeviceSpan<float> dangling;
    {
      auto const block = queue.make<float>(1);
      queue.fill(block, 1);
      dangling = block;
    }
    queue.launch<twice>(1, dangling, out);
  }
  SECTION("shared by a team") { queue.launch_teams<read_shared>(1, out); }
  CHECK(std::isnan(queue.read(out)[0]));
}

TEST_CASE("emulated catches a kernel that counts on the order of its elements") {
  auto const backend = GENERATE(Backend::cpu, Backend::emulated);
  test::EmulatedOptions const options({.seed = 5});
  Queue queue{Device(backend)};
  auto const counts = queue.make<int>(64);
  queue.fill(counts, 0);
  SECTION("in a launch") { queue.launch<running_count>(64, counts); }
  SECTION("in a phase") { queue.launch_teams<count_in_one_phase>(1, counts); }
  CHECK((queue.read(counts).back() == 63) == (backend == Backend::cpu));
}

TEST_CASE("after a fault every call fails, and buffers and queues still go quietly") {
  test::EmulatedOptions const options({.launches_before_fault = 10});
  Queue queue(emulated_device());
  std::vector<DeviceBuffer<float>> buffers;
  for (int i = 0; i < 10; ++i) queue.fill(buffers.emplace_back(queue.make<float>(100)), 1);
  auto const pinned = queue.make_pinned<float>(100);
  CHECK_THROWS_WITH(queue.launch<twice>(100, buffers[0], buffers[1]), mentions("kernel 'twice'"));
  CHECK_THROWS_AS(queue.copy(pinned, buffers[0]), DeviceError);
  CHECK_THROWS_AS(queue.wait(), DeviceError);
}
