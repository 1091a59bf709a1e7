#include "HeterogeneousCore/Cli/src/Launcher.h"

#include <cstdlib>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Bridge.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::cli {
  namespace {
    detail::Ranks* joined = nullptr;

    bool has_value(char const* variable, std::string_view value) {
      char const* const text = std::getenv(variable);
      return text && text == value;
    }

    bool is_one_of_several() {
      if (has_value("SLUICE_MPI", "0")) return false;
      // Those of Open MPI, of MPICH and its kin, and of srun where that serves MPI.
      char const* size = std::getenv("OMPI_COMM_WORLD_SIZE");
      if (!size) size = std::getenv("PMI_SIZE");
      if (!size && std::getenv("PMIX_RANK")) size = std::getenv("SLURM_STEP_NUM_TASKS");
      return size && std::string_view(size) != "1";
    }
  }  // namespace

  detail::Ranks* join_ranks() {
    if (!is_one_of_several()) return nullptr;
    auto* const entry = load_bridge(
        "MPI", "install its headers (libopenmpi-dev) and build Sluice again, or set SLUICE_MPI=0 and use --shard");
    joined = reinterpret_cast<detail::Ranks* (*)()>(entry)();
    // The launcher of another MPI leaves each process alone, and all would write the same output.
    if (joined->exchange("").size() == 1) {
      throw ConfigError("the launcher is not that of the MPI that Sluice was built with");
    }
    return joined;
  }

  void refuse_unshared_tasks() {
    if (has_value("SLUICE_MPI", "0") || !std::getenv("SLURM_PROCID")) return;
    // mpirun -n 1 inherits the variables of its allocation.
    if (std::getenv("OMPI_COMM_WORLD_SIZE") || std::getenv("PMI_SIZE")) return;
    // srun --pty gives its terminal, and so the user's commands, to the first task alone.
    if (std::getenv("SLURM_PTY_PORT") && has_value("SLURM_PROCID", "0")) return;
    char const* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
    // A batch script is told the tasks of its whole allocation, but runs once, and in no step.
    bool const is_batch_script =
        std::getenv("SLURM_JOB_ID") && !std::getenv("SLURM_STEP_ID") && has_value("SLURM_PROCID", "0");
    if (!tasks && !is_batch_script) tasks = std::getenv("SLURM_NTASKS");
    if (!tasks || std::string_view(tasks) == "1") return;
    throw ConfigError(
        "srun has started {} tasks without MPI, and each would run the whole job. To share it out, use srun --mpi=pmix "
        "or mpirun, or give each task --shard $SLURM_PROCID/$SLURM_NTASKS and an output of its own. If the tasks are "
        "meant as separate jobs, set SLUICE_MPI=0",
        tasks);
  }

  int end_ranks(int status) {
    if (joined && status != 0) joined->abort(status);
    return status;
  }
}  // namespace sluice::cli
