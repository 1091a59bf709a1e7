#pragma once

#include <string>

#include "plugins/Slide/src/tiff/TiffImage.h"

namespace sluice::slide {
  bool is_ome_xml(std::string_view description);

  /// The largest level of the first image that the XML describes. `pages` are the file's, in order.
  TiffLevel ome_level(std::string const& xml, std::vector<TiffPage> const& pages);
}  // namespace sluice::slide
