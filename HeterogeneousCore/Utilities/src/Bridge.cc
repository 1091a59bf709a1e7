#include "HeterogeneousCore/Utilities/interface/Bridge.h"

#include <dlfcn.h>

#include <filesystem>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  void* load_bridge(std::string_view name, std::string_view remedy) {
    static char const anchor = 0;
    Dl_info core{"", nullptr, nullptr, nullptr};
    dladdr(&anchor, &core);
    auto const path = std::filesystem::path(core.dli_fname).parent_path() / fmt::format("sluice/bridges/{}.so", name);
    if (std::error_code missing; !std::filesystem::exists(path, missing)) {
      throw ConfigError("this Sluice was built without {}; {}", name, remedy);
    }
    // Open MPI's own plugins look for its symbols among the global ones.
    void* const library = dlopen(path.c_str(), RTLD_NOW | (name == "MPI" ? RTLD_GLOBAL : RTLD_LOCAL));
    void* const entry = library ? dlsym(library, "sluice_bridge") : nullptr;
    if (!entry) throw ConfigError("cannot load {}: {}; {}", name, dlerror(), remedy);
    return entry;
  }
}  // namespace sluice
