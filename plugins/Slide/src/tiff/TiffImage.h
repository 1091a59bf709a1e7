#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "plugins/Slide/src/tiff/TiffPage.h"

namespace sluice::slide {
  struct TiffLevel {
    /// They run along channels, z and time. A page may have several channels.
    std::vector<TiffPage> pages;
    Index planes = 1;
    Index times = 1;
    PixelSize pixel_size = {};
  };

  /// The largest comes first. These throw an `Error` that names the file.
  std::vector<TiffLevel> find_tiff_levels(std::filesystem::path const& path);
  std::unique_ptr<StoredImage> open_tiff_level(std::filesystem::path const& path, TiffLevel level);
}  // namespace sluice::slide
