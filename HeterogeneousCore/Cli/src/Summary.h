#pragma once

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

// What a job says on stderr.

namespace sluice::cli {
  void print_start(detail::Execution const& execution);

  /// A table of the modules, and the job's totals.
  void print_summary(detail::Report const& report);

  void print_interruption(detail::Report const& report);

  /// How many events were skipped, if any.
  void print_skipped(detail::Report const& report);

  /// Names the first few of them.
  class SkipLog {
   public:
    void add(std::string const& failure);

   private:
    std::uint64_t count_ = 0;
  };
}  // namespace sluice::cli
