#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice::detail {
  /// The processes that share a job. This class itself is a process alone.
  class SLUICE_API Ranks {
   public:
    virtual ~Ranks() = default;

    virtual std::size_t rank() const { return 0; }

    /// Waits for all, and gives each what all have sent, by rank.
    virtual std::vector<std::string> exchange(std::string const& mine) { return {mine}; }

    /// After the last exchange.
    virtual void leave() {}

    /// Ends the others, and this process with them, unless it is alone or has left.
    virtual void abort(int /*status*/) {}
  };

  /// Cuts the job into parts, of which each rank runs some and keeps their results in a shared folder. Rank 0 then
  /// passes those to the writers, and it alone returns a report unless there was an interrupt. With `resumes`, the
  /// parts that an earlier run has left there do not run again. Only rank 0 calls `on_start`, once.
  SLUICE_API std::optional<Report> run_in_parts(Configuration const& configuration, JobObserver const& observer,
                                                Ranks& ranks, bool resumes);
}  // namespace sluice::detail
