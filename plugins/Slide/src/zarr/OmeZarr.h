#pragma once

#include <vector>

#include "plugins/Slide/src/ImageFile.h"
#include "plugins/Slide/src/zarr/ZarrLayout.h"

// The metadata of OME-Zarr: version 0.4 on Zarr 2, and 0.5 on Zarr 3.

namespace sluice::slide {
  /// Of an image with its labels, of the series that bioformats2raw writes, or of a bare array.
  ImageFile list_zarr_images(std::filesystem::path const& store, ReadOptions const& options);

  /// Where the levels of a store's image lie.
  struct ZarrFrame {
    std::vector<Tiling> levels;       ///< None if the store is no OME image.
    std::string unit = "micrometer";  ///< In which its metadata give lengths.
  };

  ZarrFrame read_zarr_frame(std::filesystem::path const& store);

  struct WrittenImage {
    std::vector<ZarrLayout> levels;  ///< Each lies in the folder of its number.
    ImageTraits traits;
    int format = 3;
    std::string unit = "micrometer";
    bool lies_in_image = false;  ///< In the folder "labels" of one.
  };

  /// When the chunks are there.
  void write_zarr_metadata(std::filesystem::path const& store, WrittenImage const& image);

  /// Like "u2", which is how Zarr 2 spells a type after its byte order.
  inline std::string type_code(ColumnType type) { return fmt::format("{}{}", name_of(type).front(), size_of(type)); }
}  // namespace sluice::slide
