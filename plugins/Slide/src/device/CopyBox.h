#pragma once

#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "plugins/Slide/src/CopyPixels.h"

namespace sluice::slide {
  /// `copy_pixels` on the device.
  void copy_box(Launcher& launcher, std::byte* to, Strides to_strides, std::byte const* from, Strides from_strides,
                Index channels, Index2 size, std::size_t cell_bytes);
}  // namespace sluice::slide
