#pragma once

#include <map>
#include <memory>
#include <string>

#include "HeterogeneousCore/Framework/interface/Module.h"

namespace sluice::detail {
  struct ModuleType {
    std::string description;
    Module* (*make)();
    bool const* lacks_device_code;  ///< Null if a device compiler read it.
  };

  /// Loads a shared library for good, so that its modules register. Throws `ConfigError`.
  SLUICE_API void load_plugin(std::string const& path);

  /// The file NAME.so in a folder of `SLUICE_PLUGIN_PATH`, or among the bundled plugins. Throws `ConfigError`.
  std::string find_plugin(std::string const& name);

  /// The modules of the program, of the bundled plugins, of those on `SLUICE_PLUGIN_PATH` and of those loaded by hand.
  /// It is a copy, since another thread may be loading more.
  SLUICE_API std::map<std::string, ModuleType> module_types();

  /// Throws a `ConfigError` that starts with `context` if there is none.
  SLUICE_API ModuleType const& find_module_type(std::string const& type, std::string_view context);

  /// Makes a module of a known type from its plugin's watched build. Throws `ConfigError` if there is none, unless the
  /// module is Sluice's own.
  Module* make_watched(std::string const& type);

  /// Whether that address lies in the core or in a bundled plugin.
  bool is_sluices_own(void const* address);

  /// Empty for a class that derives from no kind of module.
  inline std::string_view kind_of(Module const& module) { return module.module_kind; }
}  // namespace sluice::detail
