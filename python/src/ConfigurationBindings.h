#pragma once

#include "HeterogeneousCore/Framework/interface/Job.h"

namespace sluice::python {
  /// That of the module which takes a job's results to Python.
  inline constexpr char const* sink_name = "<results>";

  /// Without a name, that of the job. A module's is added if there is none.
  detail::Section& section_of(detail::Configuration& configuration, std::optional<std::string> const& name);

  template <class Type>
  void set_object(detail::Section& section, std::shared_ptr<Type> object) {
    section.set("type", "Python");
    section.object = detail::note_run_hooks(std::move(object));
  }
}  // namespace sluice::python
