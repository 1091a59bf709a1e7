#pragma once

#include <span>

#include "plugins/Slide/src/ImageFile.h"
#include "plugins/Slide/src/tiff/TiffPage.h"

namespace sluice::slide {
  /// The pages of one image of a TIFF, and what its description says of them.
  struct TiffSeries {
    /// 'C' is for channels and 'T' for time. Any other letter counts towards z.
    struct Axis {
      char letter;
      std::int64_t size;
    };

    TiffPage const& first() const { return levels.front().front(); }

    /// Takes the pages of each level as running along these axes, the fastest first, and sorts them.
    void set_axes(std::span<Axis const> axes);

    /// The largest comes first. The pages of each run along channels, z and time.
    std::vector<std::vector<TiffPage>> levels;
    std::string name = {};
    bool is_associated = false;
    Index planes = 1;
    Index times = 1;
    PixelSize pixel_size = {};  ///< Where it is unknown, the resolution tags may tell.
    double frame_seconds = 0;
    std::vector<ImageChannel> channels = {};  ///< One for each page of a plane, or none.
    int significant_bits = 0;
    bool has_lookup_table = false;  ///< A palette usually shows measured values, and does not name objects.
    bool may_be_turned = true;      ///< Whether the orientation tag counts.
    std::string failure = {};       ///< Why it cannot be read; empty if it can.
  };

  /// Whether the name is one that scanners give to a label, a thumbnail or the like.
  bool names_associated_image(std::string_view name);

  /// Whether the page has the other's samples and shape, in fewer pixels.
  bool is_reduction(TiffPage const& page, TiffPage const& larger);

  /// For a TIFF whose tiles are the scene.
  ImageFile list_tiff_images(std::filesystem::path const& path, ReadOptions const& options);
}  // namespace sluice::slide
