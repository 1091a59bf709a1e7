#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice::slide {
  namespace {
    bool register_formats() noexcept {
      register_file_format({".zarr", "ZarrReader", "ZarrWriter"});
      // The reader names the last three, which it does not take.
      for (auto const* const extension : {".svs", ".tif", ".tiff", ".btf", ".tf8", ".ndpi", ".mrxs", ".dcm"}) {
        register_file_format({extension, "SlideReader", ""});
      }
      return true;
    }

    [[maybe_unused]] bool const are_registered = register_formats();
  }  // namespace
}  // namespace sluice::slide
