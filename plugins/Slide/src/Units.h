#pragma once

#include <optional>
#include <string_view>

namespace sluice::slide {
  /// The number at the start of the text. Scanners in many countries write it with a decimal comma.
  std::optional<double> leading_number(std::string_view text);

  // Units are spelled as in OME-XML, OME-Zarr or ImageJ. These give 0 for one that they do not know.
  double in_micrometres(double length, std::string_view unit);
  double in_seconds(double time, std::string_view unit);

  /// The size if it is a sound one, and otherwise 0, which stands for unknown.
  inline double sound_size(double size) { return size > 0 && size < 1e30 ? size : 0; }
}  // namespace sluice::slide
