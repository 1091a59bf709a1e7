#include "plugins/Slide/src/openslide/Library.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  namespace {
    namespace fs = std::filesystem;

    void* load(std::string const& file) { return ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE); }

    void* load_openslide() {
      if (auto const* const chosen = std::getenv("SLUICE_OPENSLIDE"); chosen && *chosen != '\0') {
        if (chosen == std::string_view("off")) return nullptr;
        if (auto* const library = load(chosen)) return library;
        throw ConfigError("cannot load the OpenSlide that SLUICE_OPENSLIDE names: {}", ::dlerror());
      }
      Dl_info plugin{"", nullptr, nullptr, nullptr};
      ::dladdr(reinterpret_cast<void const*>(&load_openslide), &plugin);
      auto const wheel = fs::path(plugin.dli_fname).parent_path() / SLUICE_OPENSLIDE_WHEEL;
      for (auto const& file :
           {wheel / "libopenslide.so.1", fs::path("libopenslide.so.1"), fs::path("libopenslide.so.0")}) {
        if (auto* const library = load(file)) return library;
      }
      return nullptr;
    }

    std::optional<OpenSlideLibrary> bind_functions(void* library) {
      if (!library) return std::nullopt;
      OpenSlideLibrary functions{};
      auto const bind = [&]<class Function>(Function*& function, std::string const& name, bool is_needed = true) {
        function = reinterpret_cast<Function*>(::dlsym(library, ("openslide_" + name).c_str()));
        if (!function && is_needed)
          throw ConfigError("OpenSlide 3.4 or later is needed: this has no openslide_{}", name);
      };
      bind(functions.get_version, "get_version");
      bind(functions.detect_vendor, "detect_vendor");
      bind(functions.open, "open");
      bind(functions.close, "close");
      bind(functions.get_error, "get_error");
      bind(functions.get_property_value, "get_property_value");
      bind(functions.get_level_count, "get_level_count");
      bind(functions.get_level_dimensions, "get_level_dimensions");
      bind(functions.get_level_downsample, "get_level_downsample");
      bind(functions.read_region, "read_region");
      bind(functions.get_associated_image_names, "get_associated_image_names");
      bind(functions.get_associated_image_dimensions, "get_associated_image_dimensions");
      bind(functions.read_associated_image, "read_associated_image");
      bind(functions.get_icc_profile_size, "get_icc_profile_size", false);
      bind(functions.read_icc_profile, "read_icc_profile", false);
      return functions;
    }
  }  // namespace

  OpenSlideLibrary const* OpenSlideLibrary::find() {
    static auto const functions = bind_functions(load_openslide());
    return functions ? &*functions : nullptr;
  }
}  // namespace sluice::slide
