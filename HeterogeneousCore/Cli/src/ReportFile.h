#pragma once

#include <string>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice::cli {
  double events_per_second(detail::Report const& report);

  void stage_report(std::string const& path, detail::Report const& report, Publication& publication);
}  // namespace sluice::cli
