#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr char const* path_variable = "SLUICE_PLUGIN_PATH";

    struct Registry {
      /// Held while a plugin loads, and by readers, who so never get a module whose plugin is half initialised.
      std::recursive_mutex loading;
      std::map<void const*, std::string> refusals;  ///< By library.

      /// Static initialisers take only this, since they hold the dynamic linker's lock, which a load may be waiting
      /// for.
      std::mutex types_mutex;
      std::map<std::string, ModuleType> types;
      std::map<std::string, ModuleType> watched_types;
    };

    /// Why this thread's last registration was refused. That runs in static initialisers, which cannot throw.
    thread_local std::optional<std::string> pending_refusal;

    /// Whether this thread is loading a watched build, whose types have the names of the plugin's own.
    thread_local bool loads_watched_build = false;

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

    void load_known_plugins_once() { [[maybe_unused]] static bool const loaded = (load_known_plugins(), true); }

    template <class Read>
    auto read_types(Read read) {
      load_known_plugins_once();
      std::scoped_lock const loading(registry().loading);
      std::scoped_lock const lock(registry().types_mutex);
      return read(registry().types);
    }
  }  // namespace

  void load_plugin(std::string const& path) {
    std::scoped_lock const loading(registry().loading);
    // Without a slash, dlopen would search the system's folders instead.
    void* const library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) throw ConfigError("cannot load the plugin '{}': {}", path, dlerror());
    auto& refusals = registry().refusals;
    // Filed under the library, since its initialisers will not run again if it is asked for again.
    if (auto latest = std::exchange(pending_refusal, std::nullopt)) refusals[library] = *std::move(latest);
    if (refusals.contains(library)) throw ConfigError("the plugin '{}' is refused: {}", path, refusals[library]);
  }

  bool is_sluices_own(void const* address) {
    fs::path const library = library_of(address).dli_fname;
    std::error_code missing;
    return library == library_of(reinterpret_cast<void const*>(&registry)).dli_fname ||
           fs::equivalent(library.parent_path(), bundled_folder(), missing);
  }

  Module* make_watched(std::string const& type) {
    auto const make = find_module_type(type, "").make;
    auto const* const code = reinterpret_cast<void const*>(make);
    std::string const library = library_of(code).dli_fname;
    std::error_code missing;
    auto const watched = fs::weakly_canonical(library, missing).string() + ".watched";
    if (!fs::exists(watched, missing)) {
      if (is_sluices_own(code)) return make();
      throw ConfigError(
          "{} cannot be verified, since '{}' has no watched build beside it; `sluice_add_plugin` makes one with g++, "
          "unless SLUICE_WATCH is off",
          type, library);
    }
    std::scoped_lock const loading(registry().loading);
    loads_watched_build = true;
    try {
      load_plugin(watched);
    } catch (ConfigError const& error) {
      loads_watched_build = false;
      throw ConfigError("{} cannot be verified; did the build of its plugin give a warning? {}", type, error.what());
    }
    loads_watched_build = false;
    auto const found = registry().watched_types.find(type);
    if (found == registry().watched_types.end())
      throw ConfigError("'{}' lacks the module type {}; rebuild it", watched, type);
    return found->second.make();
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

  std::map<std::string, ModuleType> module_types() {
    return read_types([](auto const& types) { return types; });
  }

  ModuleType const& find_module_type(std::string const& type, std::string_view context) {
    // An entry never changes or goes, so it can be read without the locks.
    return *read_types([&](auto const& types) {
      if (auto const found = types.find(type); found != types.end()) return &found->second;
      std::vector<std::string> known;
      known.reserve(types.size());
      for (auto const& entry : types) known.push_back(entry.first);
      throw ConfigError("{}there is no module type '{}'{}", context, type, suggest(type, known));
    });
  }
}  // namespace sluice::detail

bool sluice_register_module(int abi_version, char const* type, char const* description, sluice::Module* (*make)(),
                            bool const* lacks_device_code) noexcept {
  using namespace sluice::detail;
  if (abi_version != sluice::abi_version) {
    pending_refusal = fmt::format("it was built for ABI version {}, and this Sluice has {}; rebuild it", abi_version,
                                  sluice::abi_version);
    return false;
  }
  std::unique_lock lock(registry().types_mutex);
  auto& types = loads_watched_build ? registry().watched_types : registry().types;
  auto const [entry, is_new] = types.try_emplace(type, ModuleType{description, make, lacks_device_code});
  lock.unlock();  // `library_of` takes the dynamic linker's lock.
  if (!is_new) {
    pending_refusal = fmt::format("the module type '{}' is already defined by {}", type,
                                  library_of(reinterpret_cast<void const*>(entry->second.make)).dli_fname);
  }
  return is_new;
}
