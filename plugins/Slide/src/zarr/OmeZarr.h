#pragma once

#include <memory>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Publication.h"
#include "plugins/Slide/src/zarr/ZarrArray.h"

// The metadata of OME-Zarr: version 0.4 on Zarr 2, and 0.5 on Zarr 3.

namespace sluice::slide {
  struct ZarrLevel {
    std::filesystem::path folder;
    std::string axes;  ///< Empty if only their number tells.
    PixelSize pixel_size;
  };

  /// Of an image, or of a bare array. These throw an `Error` that names the file.
  std::vector<ZarrLevel> find_zarr_levels(std::filesystem::path const& store);
  std::unique_ptr<StoredImage> open_zarr_level(ZarrLevel const& level);

  /// Each level has half the size of the one before, and lies in the folder of its number.
  void write_zarr_metadata(std::filesystem::path const& store, std::vector<ZarrArray> const& levels, int format,
                           bool are_labels);

  /// If the store lies in a folder named "labels", has that group list it when it is published.
  void list_among_labels(std::filesystem::path const& store, int format, Publication& publication);

  /// Like "u2", which is how Zarr 2 spells a type after its byte order.
  std::string type_code(ColumnType type);
}  // namespace sluice::slide
