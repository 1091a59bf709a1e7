#pragma once

#include "DataFormats/Image/interface/Tile.h"

namespace sluice::slide {
  /// The value of bare glass. Throws if the pixels suggest another, as 12 bits in 16 do.
  float white_of(TileForm const& tile);
}  // namespace sluice::slide
