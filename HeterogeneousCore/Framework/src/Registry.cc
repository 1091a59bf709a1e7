#include "HeterogeneousCore/Framework/interface/Registry.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr char const* path_variable = "SLUICE_PLUGIN_PATH";

    struct Registry {
      std::map<std::string, ModuleType> types;
      /// Why a library was refused. Registration runs in static initialisers, which cannot throw.
      std::map<void const*, std::string> refusals;
    };

    Registry& registry() {
      static Registry instance;
      return instance;
    }

    Dl_info library_of(void const* symbol) {
      Dl_info info{"", nullptr, nullptr, nullptr};
      dladdr(symbol, &info);
      return info;
    }

    fs::path bundled_folder() {
      return fs::path(library_of(reinterpret_cast<void const*>(&registry)).dli_fname).parent_path() / "sluice";
    }

    /// An empty entry names nothing: code is never loaded from the working directory unasked.
    std::vector<fs::path> folders_on_path() {
      char const* const variable = std::getenv(path_variable);
      std::istringstream entries(variable ? variable : "");
      std::vector<fs::path> folders;
      for (std::string entry; std::getline(entries, entry, ':');) {
        if (!entry.empty()) folders.emplace_back(entry);
      }
      return folders;
    }

    std::set<fs::path> plugins_in(fs::path const& folder) {
      std::error_code error;
      std::set<fs::path> files(fs::directory_iterator(folder, error), {});
      if (error && error != std::errc::no_such_file_or_directory) {
        throw ConfigError("cannot list the folder of plugins '{}': {}", folder.string(), error.message());
      }
      std::erase_if(files, [](fs::path const& file) { return file.extension() != ".so"; });
      return files;
    }

    void load_known_plugins() {
      for (auto const& file : plugins_in(bundled_folder())) load_plugin(file);
      try {
        for (auto const& folder : folders_on_path()) {
          for (auto const& file : plugins_in(folder)) load_plugin(file);
        }
      } catch (ConfigError const& error) {
        throw ConfigError("{}: {}", path_variable, error.what());
      }
    }
  }  // namespace

  void load_plugin(std::string const& path) {
    // Without a slash, dlopen would search the system's folders instead.
    void* const library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw ConfigError("cannot load the plugin '{}': {}", path, dlerror());
    auto& refusals = registry().refusals;
    // Filed under the library, since its initialisers will not run again if it is asked for again.
    if (auto latest = refusals.extract(nullptr)) refusals[library] = std::move(latest.mapped());
    if (refusals.contains(library)) throw ConfigError("the plugin '{}' is refused: {}", path, refusals[library]);
  }

  std::string find_plugin(std::string const& name) {
    auto folders = folders_on_path();
    folders.push_back(bundled_folder());
    std::vector<std::string> known;
    for (auto const& folder : folders) {
      for (auto const& file : plugins_in(folder)) {
        if (file.stem() == name) return file;
        known.push_back(file.stem());
      }
    }
    throw ConfigError("no folder of {} holds '{}.so', and no bundled plugin has that name{}", path_variable, name,
                      suggest(name, known));
  }

  std::map<std::string, ModuleType> const& module_types() {
    [[maybe_unused]] static bool const loaded = (load_known_plugins(), true);
    return registry().types;
  }

  ModuleType const& find_module_type(std::string const& type, std::string_view context) {
    auto const& types = module_types();
    if (auto const found = types.find(type); found != types.end()) return found->second;
    std::vector<std::string> known;
    known.reserve(types.size());
    for (auto const& entry : types) known.push_back(entry.first);
    throw ConfigError("{}there is no module type '{}'{}", context, type, suggest(type, known));
  }
}  // namespace sluice::detail

bool sluice_register_module(int abi_version, char const* type, char const* description, sluice::Module* (*make)(),
                            bool const* lacks_device_code) noexcept {
  using namespace sluice::detail;
  auto& [types, refusals] = registry();
  if (abi_version != sluice::detail::abi_version) {
    refusals[nullptr] = fmt::format("it was built for ABI version {}, and this Sluice has {}; rebuild it", abi_version,
                                    sluice::detail::abi_version);
    return false;
  }
  auto const [entry, is_new] = types.try_emplace(type, ModuleType{description, make, lacks_device_code});
  if (!is_new) {
    refusals[nullptr] = fmt::format("the module type '{}' is already defined by {}", type,
                                    library_of(reinterpret_cast<void const*>(entry->second.make)).dli_fname);
  }
  return is_new;
}
