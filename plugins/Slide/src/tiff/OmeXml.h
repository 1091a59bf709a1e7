#pragma once

#include "plugins/Slide/src/tiff/TiffSeries.h"

namespace sluice::slide {
  bool is_ome_xml(std::string_view description);

  /// The images that the XML in the first of a file's pages describes. Their pages may lie in files beside it.
  std::vector<TiffSeries> ome_series(std::vector<TiffPage> const& pages);
}  // namespace sluice::slide
