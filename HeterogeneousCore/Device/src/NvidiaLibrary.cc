#include "HeterogeneousCore/Device/interface/NvidiaLibrary.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <sstream>
#include <vector>

#include "HeterogeneousCore/Device/src/BackendImpl.h"

namespace sluice {
  namespace {
    namespace fs = std::filesystem;

    std::string variable(char const* name) {
      auto const* const value = std::getenv(name);
      return value ? value : "";
    }

    fs::path folder_of(void const* function) {
      Dl_info library{};
      return ::dladdr(function, &library) != 0 ? fs::path(library.dli_fname).parent_path() : "";
    }

    std::optional<fs::path> first_in(std::vector<fs::path> const& folders, std::string const& file) {
      std::error_code ignored;
      for (auto const& folder : folders) {
        if (!folder.empty() && fs::exists(folder / file, ignored)) return folder / file;
      }
      return std::nullopt;
    }

    fs::path in_chosen_folders(char const* chooser, std::string const& file) {
      std::vector<fs::path> folders;
      std::istringstream list(variable(chooser));
      for (std::string folder; std::getline(list, folder, ':');) folders.emplace_back(folder);
      if (auto const found = first_in(folders, file)) return *found;
      throw detail::Unavailable("there is no {} in '{}', which {} names", file, list.str(), chooser);
    }

    std::vector<fs::path> usual_folders() {
      std::vector<fs::path> folders{folder_of(detail::cuda_runtime().function), "/usr/local/cuda/lib64",
                                    "/usr/local/cuda/lib"};
      if (auto const conda = variable("CONDA_PREFIX"); !conda.empty()) folders.push_back(fs::path(conda) / "lib");
      if (fs::path const wheels = SLUICE_NVIDIA_WHEELS; !wheels.empty()) {
        auto const own_folder = folder_of(reinterpret_cast<void const*>(&usual_folders));
        std::error_code ignored;
        for (auto const& wheel : fs::directory_iterator(own_folder / wheels, ignored)) {
          folders.insert(folders.end(), {wheel.path() / "lib", wheel.path() / "lib64"});
        }
      }
      return folders;
    }

    fs::path locate(NvidiaLibrary::Name const& name, Backend backend) {
      if (backend != Backend::cuda) return in_chosen_folders("SLUICE_STAND_INS", fmt::format("lib{}.so", name.stem));
      auto const file =
          fmt::format("lib{}.so.{}", name.stem, name.version.value_or(detail::cuda_runtime().major_version));
      if (!variable("SLUICE_CUDA_LIBRARIES").empty()) return in_chosen_folders("SLUICE_CUDA_LIBRARIES", file);
      if (auto const found = first_in(usual_folders(), file)) return *found;
      link_map* loaded = nullptr;
      void* const handle = ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
      if (handle && ::dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0) return loaded->l_name;
      throw detail::Unavailable("{} is missing; install the package {}, or add its folder to LD_LIBRARY_PATH", file,
                                name.package);
    }

    /// NVRTC opens its other half by name alone, which finds it only if the loader knows the folder or has it already.
    void preload_builtins(fs::path const& library) {
      auto const start = fmt::format("{}-builtins.so{}.", library.stem().stem().string(), library.extension().string());
      std::error_code ignored;
      for (auto const& entry : fs::directory_iterator(library.parent_path(), ignored)) {
        if (entry.path().filename().string().starts_with(start)) ::dlopen(entry.path().c_str(), RTLD_LAZY | RTLD_LOCAL);
      }
    }
  }  // namespace

  NvidiaLibrary::NvidiaLibrary(Name const& name, Backend backend)
      : file_(fs::absolute(locate(name, backend))),
        identity_(fmt::format("{} {} {}", fs::canonical(file_).string(), fs::file_size(file_),
                              fs::last_write_time(file_).time_since_epoch().count())) {}

  bool NvidiaLibrary::serves(Backend backend) {
    return backend == Backend::cuda || (backend == Backend::emulated && !variable("SLUICE_STAND_INS").empty());
  }

  NvidiaLibrary::Address NvidiaLibrary::function(char const* name) const {
    std::call_once(loading_, [&] {
      preload_builtins(file_);
      handle_ = ::dlopen(file_.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
      if (!handle_) failure_ = ::dlerror();
    });
    if (!handle_) throw detail::Unavailable("cannot load '{}': {}", file_.string(), failure_);
    void* const found = ::dlsym(handle_, name);
    if (!found) throw detail::Unavailable("'{}' is too old: it has no {}", file_.string(), name);
    return {found};
  }
}  // namespace sluice
