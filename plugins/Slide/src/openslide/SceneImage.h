#pragma once

#include <memory>

#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/openslide/OpenSlide.h"

namespace sluice::slide {
  /// Those of 8-bit RGB, with the slide's ICC profile.
  ImageTraits scene_traits(OpenSlide const& slide);

  // Pixels that OpenSlide draws, as RGB over the slide's background.
  std::unique_ptr<StoredImage> open_scene(std::shared_ptr<OpenSlide const> slide, Index level);
  std::unique_ptr<StoredImage> open_associated(std::shared_ptr<OpenSlide const> slide, OpenSlide::Associated image);
}  // namespace sluice::slide
