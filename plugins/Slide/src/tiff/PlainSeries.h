#pragma once

#include "plugins/Slide/src/tiff/TiffSeries.h"

namespace sluice::slide {
  struct DescribedSeries {
    std::string format;
    std::vector<TiffSeries> series;
  };

  /// Sorts the pages of a file without OME-XML into images and their levels.
  DescribedSeries plain_series(std::vector<TiffPage> const& pages);
}  // namespace sluice::slide
