#pragma once

#include <vector>

#include "plugins/Slide/src/tiff/TiffHandle.h"

namespace sluice::slide {
  /// A tile of the handle's page, with the page's tables, as a JPEG file would have it. Empty if it lacks its first or
  /// its last marker, has several scans, or has a marker too many or too few, which nvJPEG would pass over.
  std::vector<std::byte> read_whole_jpeg(TiffHandle& handle, std::uint32_t tile, std::size_t bytes);
}  // namespace sluice::slide
