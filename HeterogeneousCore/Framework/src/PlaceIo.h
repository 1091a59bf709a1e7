#pragma once

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// Moves the ports of each `DeviceSource` and `DeviceWriter` to the side that it chooses.
  Pipeline& place_io(Pipeline& pipeline, Device device);
}  // namespace sluice::detail
