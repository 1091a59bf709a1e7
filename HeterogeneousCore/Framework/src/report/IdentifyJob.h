#pragma once

#include <string>

#include "HeterogeneousCore/Framework/interface/JobIdentity.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Reads at most 256 MiB for each parameter that names files.
  JobIdentity identify(Graph const& graph);

  /// A digest that changes whenever `identify` might, on this host. It reads no input.
  std::string local_stamps(Graph const& graph);

  /// A digest of when Sluice's library and those of the modules were last changed.
  std::string build_stamps(Graph const& graph);

  std::string digest_of(std::string_view text);
}  // namespace sluice::detail
