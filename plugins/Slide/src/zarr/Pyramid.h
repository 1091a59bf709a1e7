#pragma once

#include "plugins/Slide/src/zarr/ZarrLayout.h"

namespace sluice::slide {
  /// The image, and levels of half the size until one chunk holds a plane.
  std::vector<Tiling> halved_levels(Tiling const& full, bool are_labels);

  /// Makes a level from the chunks of a larger one, so the memory needed is the same for any image. Labels take the
  /// nearest value, at any scale. Other images take means, and must be halved.
  void write_level(ZarrLayout const& larger, ZarrLayout const& smaller, bool are_labels);
}  // namespace sluice::slide
