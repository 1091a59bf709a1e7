#include "HeterogeneousCore/Device/interface/detail/Topology.h"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <cstdlib>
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

    std::vector<unsigned> numbers_in(CpuSet const& set) {
      std::vector<unsigned> cpus;
      for (int cpu = hwloc_bitmap_first(set.get()); cpu >= 0; cpu = hwloc_bitmap_next(set.get(), cpu)) {
        cpus.push_back(cpu);
      }
      return cpus;
    }

    CpuSet set_of(std::vector<unsigned> const& cpus) {
      auto set = empty_set();
      for (unsigned const cpu : cpus) hwloc_bitmap_set(set.get(), cpu);
      return set;
    }
  }  // namespace

  std::string cpu_model() {
    auto* const package = hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PACKAGE, 0);
    char const* const model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    std::string name = model ? model : "CPU";
    return name.erase(name.find_last_not_of(' ') + 1);
  }

  int usable_threads(int sharers) {
    int const cpus = std::max(1, hwloc_bitmap_weight(usable_cpus().get()));
    static auto const quota = cgroup_cpu_quota("/");  // Once, since a program may run many short jobs.
    return quota ? std::clamp(*quota / sharers, 1, cpus) : cpus;
  }

  std::vector<unsigned> bound_cpus() { return numbers_in(usable_cpus()); }

  std::vector<unsigned> cpus_of_launch() {
    auto cpus = usable_cpus();
    auto const is_set = [](char const* name) { return std::getenv(name) != nullptr; };
    constexpr std::array choices{"OMPI_MCA_hwloc_base_binding_policy", "PRTE_MCA_hwloc_default_binding_policy",
                                 "OMPI_MCA_hwloc_base_cpu_list", "OMPI_MCA_hwloc_base_cpu_set"};
    if (auto const parents = empty_set(); is_set("OMPI_COMM_WORLD_SIZE") && std::ranges::none_of(choices, is_set) &&
                                          hwloc_get_proc_cpubind(topology(), ::getppid(), parents.get(), 0) == 0) {
      hwloc_bitmap_and(parents.get(), parents.get(), hwloc_topology_get_allowed_cpuset(topology()));
      if (!hwloc_bitmap_iszero(parents.get())) return numbers_in(parents);
    }
    return numbers_in(cpus);
  }

  void bind_process(std::vector<unsigned> const& cpus, int index, int count) {
    hwloc_topology_t within = nullptr;
    if (hwloc_topology_dup(&within, topology()) != 0) return;
    std::vector<hwloc_cpuset_t> shares(count);
    if (hwloc_topology_restrict(within, set_of(cpus).get(), 0) == 0) {
      auto* root = hwloc_get_root_obj(within);
      hwloc_distrib(within, &root, 1, shares.data(), count, INT_MAX, 0);
    }
    if (shares[index]) hwloc_set_cpubind(topology(), shares[index], HWLOC_CPUBIND_PROCESS);
    for (auto* const share : shares) hwloc_bitmap_free(share);
    hwloc_topology_destroy(within);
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
    return numbers_in(near);
  }

  // Binding only helps speed, so a refusal by the system is no error.
  void ThreadBinding::move_to(std::vector<unsigned> const& cpus) {
    if (cpus == cpus_) return;
    if (!original_) original_ = usable_cpus().release();
    auto const chosen = set_of(cpus);
    hwloc_set_cpubind(topology(), cpus.empty() ? original_ : chosen.get(), HWLOC_CPUBIND_THREAD);
    cpus_ = cpus;
  }

  ThreadBinding::~ThreadBinding() {
    if (!original_) return;
    hwloc_set_cpubind(topology(), original_, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(original_);
  }
}  // namespace sluice::detail
