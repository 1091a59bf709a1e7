#pragma once

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// One row for each layer: what turns its hits' weights into energies.
  SLUICE_TABLE(Gains, (float, gain));
}  // namespace sluice
