#pragma once

#include <memory>

#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// The image as it is to be seen. `orientation` is from 1 to 8, as in TIFF and Exif; any other leaves it as it is.
  std::unique_ptr<StoredImage> upright(std::unique_ptr<StoredImage> stored, int orientation);
}  // namespace sluice::slide
