#pragma once

#include "plugins/Slide/src/zarr/ZarrArray.h"

namespace sluice::slide {
  /// Writes levels of half the size beside the first, until one chunk holds a plane. Returns all.
  ///
  /// Each is made from the chunks of the one before, so the memory needed is the same for any image.
  std::vector<ZarrArray> write_pyramid(ZarrArray const& full, bool are_labels);
}  // namespace sluice::slide
