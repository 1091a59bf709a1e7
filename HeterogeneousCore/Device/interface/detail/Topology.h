#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Device/interface/Device.h"

struct hwloc_bitmap_s;

namespace sluice::detail {
  SLUICE_API std::string cpu_model();

  /// The CPUs that the process may use, by its affinity mask and its cgroup's quota, which `sharers` have together.
  SLUICE_API int usable_threads(int sharers = 1);

  /// Its affinity mask, by the system's numbers.
  std::vector<unsigned> bound_cpus();

  /// The CPUs that a rank has, with others or alone: those that the user has had the launcher bind it to, or else all
  /// of the launcher's. By default Open MPI leaves a rank as little as one core.
  std::vector<unsigned> cpus_of_launch();

  /// Binds the process to one of `count` shares of `cpus`, which follow the machine's packages, caches and cores.
  void bind_process(std::vector<unsigned> const& cpus, int index, int count);

  /// The CPU time that the process's cgroups allow, in whole CPUs. `root` stands for "/".
  SLUICE_API std::optional<int> cgroup_cpu_quota(std::string const& root);

  /// The usable CPUs near a device, by the system's numbers. Empty if none is, or all are.
  SLUICE_API std::vector<unsigned> cpus_near(Device device);

  /// Keeps the calling thread on given CPUs, and lets it go again when destroyed.
  /// Pinned memory that the thread allocates meanwhile lands on the same NUMA node.
  class SLUICE_API ThreadBinding {
   public:
    ThreadBinding() = default;
    ~ThreadBinding();
    ThreadBinding(ThreadBinding const&) = delete;
    ThreadBinding& operator=(ThreadBinding const&) = delete;

    /// Empty `cpus` mean anywhere. Makes a system call only when they differ from the last.
    void move_to(std::vector<unsigned> const& cpus);

   private:
    std::vector<unsigned> cpus_;
    hwloc_bitmap_s* original_ = nullptr;
  };
}  // namespace sluice::detail
