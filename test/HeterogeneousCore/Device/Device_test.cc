#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "test/support/Backends.h"

using namespace sluice;

TEST_CASE("a back end without devices says why") {
  CHECK(device_count(Backend::cpu) == 1);
  CHECK((device_count(Backend::cuda) == 0) != why_unavailable(Backend::cuda).empty());
  CHECK(default_device().backend() == (device_count(Backend::cuda) > 0 ? Backend::cuda : Backend::cpu));
  CHECK_THROWS_AS(Device(Backend::cuda, device_count(Backend::cuda)), DeviceError);
  CHECK_THROWS_WITH(Device(Backend::emulated, -1), mentions("no emulated device -1"));
}

TEST_CASE("a device guard restores the device that was current") {
  FOR_EACH_BACKEND;
  Device const first = current_device(backend);
  Device const last(backend, device_count(backend) - 1);
  {
    DeviceGuard const outer(last);
    {
      DeviceGuard const inner(first);
      CHECK(current_device(backend) == first);
    }
    CHECK(current_device(backend) == last);
  }
  CHECK(current_device(backend) == first);
}

TEST_CASE("a stream comes from the cache, and only once it is free") {
  FOR_EACH_OF(test::asynchronous_backends());
  Device const device(backend);
  auto const returned = Stream(device).id();
  Stream const again(device);
  CHECK(again.id() == returned);
  CHECK(Stream(device) != again);
}

TEST_CASE("a queue may record the recycled event that it is waiting for") {
  FOR_EACH_BACKEND;
  Queue a{Device(backend)};
  Queue b{Device(backend)};
  auto const data = a.make<int>(3);
  a.fill(data, 7);
  b.wait_for(a.record());
  auto const recycled = b.record();
  a.wait_for(recycled);
  CHECK(b.read(data) == std::vector{7, 7, 7});
  a.wait();
  CHECK(recycled.done());
  CHECK(ReadyEvent().done());
}

TEST_CASE("threads follow the affinity mask, and a binding is undone") {
  auto const allowed = [] {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    return CPU_COUNT(&set);
  };
  int const before = allowed();
  {
    detail::ThreadBinding binding;
    binding.move_to({static_cast<unsigned>(sched_getcpu())});
    CHECK(allowed() == 1);
    CHECK(detail::usable_threads() == 1);
  }
  CHECK(allowed() == before);
}

TEST_CASE("the least quota of the enclosing cgroups counts, rounded up") {
  auto const root = std::filesystem::temp_directory_path() / ("sluice-cgroup-" + std::to_string(getpid()));
  auto const write = [&](char const* path, char const* text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  CHECK(!detail::cgroup_cpu_quota(root));
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  CHECK(detail::cgroup_cpu_quota(root) == 3);

  write("proc/self/cgroup", "5:cpuset:/job\n4:cpu,cpuacct:/old\n");
  write("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
  CHECK(!detail::cgroup_cpu_quota(root));
  write("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "50000\n");
  CHECK(detail::cgroup_cpu_quota(root) == 1);
  std::filesystem::remove_all(root);
}
