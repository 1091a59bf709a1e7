#pragma once

#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Null unless the module is a writer that has one.
  ParameterState const* path_parameter(GraphModule const& module);

  /// Puts the command's inputs into the source's section.
  void set_inputs(std::vector<std::string> const& inputs, GraphModule const& source, Section& section);

  /// Puts the command's output, a file or a folder, into the writers' sections, which are in the order of `modules`.
  void set_output(std::string const& output, std::vector<GraphModule> const& modules, std::vector<Section>& sections);

  /// Throws `ConfigError` if two of the modules, whose parameters are set, would write to the same place.
  /// Unless `with_defaults`, writers that were given no path are left out, since a folder may yet be named.
  void require_distinct_outputs(std::vector<GraphModule> const& modules, bool with_defaults);

  /// Creates the command's output, if that is a folder. Throws `ConfigError`.
  void make_output_folder(Configuration const& configuration, Graph const& graph);
}  // namespace sluice::detail
