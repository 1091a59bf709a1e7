#pragma once

#include <utility>

#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice::slide {
  /// Each function may be null.
  inline void register_formats(bool (*is_zarr)(std::string const&), bool (*is_slide)(std::string const&),
                               std::string (*inspect)(std::string const&)) noexcept {
    register_file_format({.extension = ".zarr",
                          .reader = "ZarrReader",
                          .writer = "ZarrWriter",
                          .recognises = is_zarr,
                          .inspect = inspect});
    // The content tells what a slide is. These names only let the reader say what is wrong with one.
    for (auto const* const extension : {".svs", ".tif", ".tiff", ".btf", ".tf8", ".qptiff", ".bif", ".scn", ".ndpi",
                                        ".vms", ".vmu", ".mrxs", ".dcm"}) {
      register_file_format({.extension = extension,
                            .reader = "SlideReader",
                            .writer = "",
                            .recognises = std::exchange(is_slide, nullptr),
                            .inspect = inspect});
    }
  }
}  // namespace sluice::slide
