#pragma once

#include "HeterogeneousCore/Framework/interface/detail/WarmJob.h"
#include "python/src/Owners.h"

// What a job has to say at its end.

namespace sluice::python {
  nb::dict to_python(detail::Report const& report);

  /// By name, the columns of each as lists.
  nb::dict to_python(detail::Accumulated const& accumulated);
  /// As bytes, by name.
  nb::dict to_python(detail::ExactSums const& sums);

  nb::bytes add_sums(nb::bytes const& first, nb::bytes const& second);
  /// The columns of an accumulator that has those sums. `module_entry` is as in a provenance.
  nb::dict table_of_sums(std::string const& module_entry, std::string const& name, nb::bytes const& sums);
}  // namespace sluice::python
