#pragma once

#include <string>

#include "HeterogeneousCore/Framework/interface/JobIdentity.h"
#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// Reads at most 256 MiB for each parameter that names files.
  JobIdentity identify(Pipeline const& pipeline);

  /// A digest that changes whenever `identify` might, on this host. It reads no input.
  std::string local_stamps(Pipeline const& pipeline);

  /// A digest of when Sluice's library and those of the modules were last changed.
  std::string build_stamps(Pipeline const& pipeline);

  std::string digest_of(std::string_view text);
}  // namespace sluice::detail
