#pragma once

#include <nlohmann/json.hpp>

#include "plugins/Slide/src/zarr/ZarrLayout.h"

namespace sluice::slide {
  /// A list for these axes, from values for `all_axes`.
  template <class T>
  nlohmann::json along(std::string const& axes, std::array<T, 5> const& values) {
    auto list = nlohmann::json::array();
    for (char const axis : axes) list.push_back(values.at(all_axes.find(axis)));
    return list;
  }

  void write_array_metadata(ZarrLayout const& array, int format);
}  // namespace sluice::slide
