#pragma once

#include "plugins/Slide/src/zarr/Group.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

// What tells a viewer how to show an image: the blocks `omero` and `image-label`, and the ICC profile.

namespace sluice::slide {
  ImageTraits read_rendering(Group const& group);

  /// Adds the attributes to the group, and writes the profile into its folder.
  void add_rendering(Group& group, WrittenImage const& image);
}  // namespace sluice::slide
