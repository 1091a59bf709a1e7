#pragma once

#include "plugins/Slide/src/ImageFile.h"

// The formats of scanners' makers, in which only OpenSlide knows what the scene is.

namespace sluice::slide {
  /// As OpenSlide names it. Empty if it recognises none, or is not installed.
  std::string vendor_of(std::filesystem::path const& path);

  /// For a file to which `vendor_of` gives a vendor.
  ImageFile list_vendor_images(std::filesystem::path const& path, std::string const& vendor);

  /// The maker whose marks a TIFF has, if reading it as a plain TIFF would give a wrong scene. It needs no OpenSlide.
  std::string maker_of_tiff(std::filesystem::path const& path);

  /// For a file that needs OpenSlide, and has got no vendor from it. `kind` is like "a MIRAX slide".
  [[noreturn]] void refuse_vendor_file(std::string_view kind);
}  // namespace sluice::slide
