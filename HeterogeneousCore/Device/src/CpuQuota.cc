#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    /// Version 2 has "QUOTA PERIOD" in one file, with "max" for none; version 1 has two files, with -1 for none.
    std::optional<int> quota_of(fs::path const& group) {
      double quota = 0;
      double period = 0;
      if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
        std::ifstream(group / "cpu.cfs_quota_us") >> quota;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
      }
      if (quota <= 0 || period <= 0) return std::nullopt;
      return static_cast<int>(std::ceil(quota / period));
    }
  }  // namespace

  std::optional<int> cgroup_cpu_quota(std::string const& root) {
    std::optional<int> least;
    std::ifstream groups(fs::path(root) / "proc/self/cgroup");
    // Each line is "ID:CONTROLLERS:PATH", with no controllers under version 2.
    for (std::string id, controllers, path;
         std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
      if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
      auto const mount = fs::path(root) / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
      // A limit on any enclosing group binds too.
      for (auto group = fs::path(path).relative_path();; group = group.parent_path()) {
        if (auto const quota = quota_of(mount / group)) least = std::min(*quota, least.value_or(*quota));
        if (group.empty()) break;
      }
    }
    return least;
  }
}  // namespace sluice::detail
