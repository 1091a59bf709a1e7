#pragma once

#include <nlohmann/json_fwd.hpp>

#include "plugins/Slide/src/zarr/ZarrLayout.h"

namespace sluice::slide {
  /// From a list of names, or of OME's axes. A name that is not known gives '?', and a list without names nothing.
  std::string letters_of(nlohmann::json const& axes);

  /// If `axes` is empty, the array's own names count, or else its shape. Throws an `Error` that names the file.
  ZarrLayout read_array_layout(std::filesystem::path const& folder, std::string const& axes);
}  // namespace sluice::slide
