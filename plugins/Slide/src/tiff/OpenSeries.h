#pragma once

#include "plugins/Slide/src/tiff/TiffSeries.h"

namespace sluice::slide {
  /// Opens a level, with what the tags of the image's first page add to its description.
  std::unique_ptr<StoredImage> open_series(TiffSeries const& series, std::size_t level, bool renders);
}  // namespace sluice::slide
