#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "Event.h"

namespace peer {
  // CLUEstering has no layers. These are the ways to keep them apart.
  enum class Layout : std::uint8_t { CallPerLayer, BatchOfLayers, SideBySide, ThirdCoordinate };

  std::string_view name(Layout layout);

  // The input of one call to CLUEstering.
  struct Call {
    int hits = 0;
    std::vector<float> columns;              // each coordinate in turn, then the weights
    std::vector<std::uint32_t> batch_sizes;  // empty unless the call is a batched one
  };

  std::vector<Call> lay_out(Event const& event, Layout layout);
}  // namespace peer
