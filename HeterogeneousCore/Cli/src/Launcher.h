#pragma once

#include "HeterogeneousCore/Framework/interface/detail/RunInParts.h"

namespace sluice::cli {
  /// Null unless a launcher such as mpirun has started several processes; only then is MPI loaded.
  detail::Ranks* join_ranks();

  /// Throws `ConfigError` in one of several tasks that srun has started without MPI, since each would run the whole
  /// job.
  void refuse_unshared_tasks();

  /// Unless `status` is 0, ends the other ranks, which may be waiting for this one. Returns it.
  int end_ranks(int status);
}  // namespace sluice::cli
