#pragma once

#include "HeterogeneousCore/Framework/interface/detail/WarmJob.h"
#include "python/src/Owners.h"

// What a job has to say at its end.

namespace sluice::python {
  nb::dict to_python(detail::Report const& report);

  /// By name, the columns of each as lists.
  nb::dict to_python(detail::Accumulated const& accumulated);
}  // namespace sluice::python
