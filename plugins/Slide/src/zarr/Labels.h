#pragma once

#include "HeterogeneousCore/Utilities/interface/Publication.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

// Labels that lie in the folder "labels" of an image.

namespace sluice::slide {
  /// One level of the mask for each of the image's, lying over it. Throws if nothing tells where the mask lies.
  std::vector<Tiling> levels_over_image(Tiling mask, std::vector<Tiling> const& image);

  /// Has the group that holds the store list it, when it is published.
  void list_among_labels(std::filesystem::path const& store, int format, Publication& publication);
}  // namespace sluice::slide
