#pragma once

#include "HeterogeneousCore/Framework/interface/RunJob.h"

// What a job says on stderr.

namespace sluice::cli {
  void print_start(detail::Execution const& execution);

  /// A table of the modules, and the job's totals.
  void print_summary(detail::Report const& report);

  void print_interruption(detail::Report const& report);

  /// Names the first few skipped events, and then says that there are more.
  class SkipLog {
   public:
    void add(std::string const& failure);
    void print_total(detail::Report const& report) const;

   private:
    std::uint64_t count_ = 0;
  };
}  // namespace sluice::cli
