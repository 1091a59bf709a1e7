#pragma once

#include "plugins/Slide/src/tiff/TiffSeries.h"

namespace sluice::slide {
  /// The arrays that tifffile has written, each of which has its shape as JSON in its first page.
  /// None if the pages lack such descriptions, or another program has kept one that no longer fits.
  std::vector<TiffSeries> shaped_series(std::vector<TiffPage> const& pages);
}  // namespace sluice::slide
