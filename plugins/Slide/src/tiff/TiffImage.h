#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plugins/Slide/src/tiff/TiffPage.h"

namespace sluice::slide {
  struct TiffLevel {
    /// They run along channels, z and time. A page may have several channels.
    std::vector<TiffPage> pages;
    /// The pages may be padded to more than its size. The sides of its tiles are ignored.
    Tiling image;
    ImageTraits traits;
    /// What a tile that the file leaves out stands for, if the file says so.
    std::optional<double> no_data = {};
  };

  /// `renders` is as in `ReadOptions`. Throws an `Error` that does not name the file.
  std::unique_ptr<StoredImage> open_tiff_level(TiffLevel level, bool renders);
}  // namespace sluice::slide
