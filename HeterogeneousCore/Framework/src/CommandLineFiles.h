#pragma once

#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// Puts the command's inputs into the source's section.
  void set_inputs(std::vector<std::string> const& inputs, PipelineModule const& source, Section& section);

  /// Puts the command's output into the writers' sections, which are in the order of `modules`.
  void set_output(std::string const& output, std::vector<PipelineModule> const& modules,
                  std::vector<Section>& sections);
}  // namespace sluice::detail
