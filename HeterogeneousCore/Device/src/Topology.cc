#include "HeterogeneousCore/Device/interface/Topology.h"

#include <hwloc.h>
#include <hwloc/linux.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

    CpuSet empty_set() { return {hwloc_bitmap_alloc(), &hwloc_bitmap_free}; }

    hwloc_topology_t topology() {
      static auto* const loaded = [] {
        hwloc_topology_t made = nullptr;
        if (hwloc_topology_init(&made) != 0 || hwloc_topology_load(made) != 0) {
          throw Error("hwloc cannot read this machine's topology");
        }
        return made;
      }();
      return loaded;
    }

    /// hwloc's own view respects cpusets but not the affinity mask, which `taskset` and batch systems set.
    CpuSet usable_cpus() {
      auto cpus = empty_set();
      if (hwloc_get_cpubind(topology(), cpus.get(), HWLOC_CPUBIND_THREAD) != 0) hwloc_bitmap_fill(cpus.get());
      hwloc_bitmap_and(cpus.get(), cpus.get(), hwloc_topology_get_allowed_cpuset(topology()));
      return cpus;
    }
  }  // namespace

  std::string cpu_model() {
    auto* const package = hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PACKAGE, 0);
    char const* const model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    std::string name = model ? model : "CPU";
    return name.erase(name.find_last_not_of(' ') + 1);
  }

  int usable_threads() {
    int const cpus = std::max(1, hwloc_bitmap_weight(usable_cpus().get()));
    static auto const quota = cgroup_cpu_quota("/");  // Once, since a program may run many short jobs.
    return std::min(cpus, quota.value_or(cpus));
  }

  std::vector<unsigned> cpus_near(Device device) {
    auto id = device.impl().bus_id();
    if (id.empty()) return {};
    std::ranges::transform(id, id.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    auto const near = empty_set();
    auto const path = "/sys/bus/pci/devices/" + id + "/local_cpus";
    if (hwloc_linux_read_path_as_cpumask(path.c_str(), near.get()) != 0) return {};
    auto const usable = usable_cpus();
    if (hwloc_bitmap_isincluded(usable.get(), near.get())) return {};
    hwloc_bitmap_and(near.get(), near.get(), usable.get());
    std::vector<unsigned> cpus;
    for (int cpu = hwloc_bitmap_first(near.get()); cpu >= 0; cpu = hwloc_bitmap_next(near.get(), cpu)) {
      cpus.push_back(cpu);
    }
    return cpus;
  }

  // Binding only helps speed, so a refusal by the system is no error.
  void ThreadBinding::move_to(std::vector<unsigned> const& cpus) {
    if (cpus == cpus_) return;
    if (!original_) original_ = usable_cpus().release();
    auto const chosen = empty_set();
    for (unsigned const cpu : cpus) hwloc_bitmap_set(chosen.get(), cpu);
    hwloc_set_cpubind(topology(), cpus.empty() ? original_ : chosen.get(), HWLOC_CPUBIND_THREAD);
    cpus_ = cpus;
  }

  ThreadBinding::~ThreadBinding() {
    if (!original_) return;
    hwloc_set_cpubind(topology(), original_, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(original_);
  }
}  // namespace sluice::detail
