#pragma once

#include "plugins/Slide/src/tiff/TiffSeries.h"

namespace sluice::slide {
  /// Gives it the axes, the units and the channels that ImageJ has put into its first page.
  void describe_imagej(TiffSeries& series);
}  // namespace sluice::slide
