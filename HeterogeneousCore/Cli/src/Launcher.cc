#include "HeterogeneousCore/Cli/src/Launcher.h"

#include <cstdlib>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Bridge.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::cli {
  namespace {
    detail::Ranks* joined = nullptr;

    bool is_one_of_several() {
      if (char const* const choice = std::getenv("SLUICE_MPI"); choice && std::string_view(choice) == "0") return false;
      // Those of Open MPI, of MPICH and its kin, and of srun where that serves MPI.
      char const* size = std::getenv("OMPI_COMM_WORLD_SIZE");
      if (!size) size = std::getenv("PMI_SIZE");
      if (!size && std::getenv("PMIX_RANK")) size = std::getenv("SLURM_STEP_NUM_TASKS");
      return size && std::string_view(size) != "1";
    }
  }  // namespace

  detail::Ranks* join_ranks() {
    if (!is_one_of_several()) return nullptr;
    auto* const entry = detail::load_bridge(
        "MPI", "install its headers (libopenmpi-dev) and build Sluice again, or set SLUICE_MPI=0 and use --shard");
    joined = reinterpret_cast<detail::Ranks* (*)()>(entry)();
    // The launcher of another MPI leaves each process alone, and all would write the same output.
    if (joined->exchange("").size() == 1) {
      throw ConfigError("the launcher is not that of the MPI that Sluice was built with");
    }
    return joined;
  }

  int end_ranks(int status) {
    if (joined && status != 0) joined->abort(status);
    return status;
  }
}  // namespace sluice::cli
