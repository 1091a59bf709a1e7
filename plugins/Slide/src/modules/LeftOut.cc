// Takes the place of the modules in a build that lacks their libraries.

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "plugins/Slide/src/modules/Formats.h"

namespace sluice::slide {
  namespace {
    Module* refuse() {
      throw ConfigError(
          "this build of Sluice has no slides; install libtiff 4.5, libjpeg, OpenJPEG, c-blosc and Zstandard "
          "(libtiff-dev, libjpeg-dev, libopenjp2-7-dev, libblosc-dev and libzstd-dev), and build it again");
    }

    bool register_modules() noexcept {
      register_formats(nullptr, nullptr, nullptr);
      for (auto const* const type : {"SlideReader", "ZarrReader", "ZarrWriter"}) {
        sluice_register_module(abi_version, type, "Left out of this build", refuse, nullptr);
      }
      return true;
    }

    [[maybe_unused]] bool const are_registered = register_modules();
  }  // namespace
}  // namespace sluice::slide
