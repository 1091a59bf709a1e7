#pragma once

#include "plugins/Slide/src/tiff/TiffSeries.h"

// The slides of PerkinElmer and Akoya, in which each page has a description in XML.

namespace sluice::slide {
  bool is_qptiff(std::string_view description);

  /// Like "Label"; empty for a page of the scan.
  std::string qptiff_role(std::string_view description);
  bool is_qptiff_level(std::string_view description);

  /// Makes its pages channels, with their names and colours.
  void describe_qptiff(TiffSeries& series);
}  // namespace sluice::slide
