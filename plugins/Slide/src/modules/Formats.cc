#include "plugins/Slide/src/modules/Formats.h"

#include "plugins/Slide/src/ImageFile.h"
#include "plugins/Slide/src/zarr/StoreFolder.h"

namespace sluice::slide {
  namespace {
    [[maybe_unused]] bool const are_registered =
        (register_formats([](std::string const& path) { return is_store(path); }, is_slide_file, inspect_images), true);
  }  // namespace
}  // namespace sluice::slide
