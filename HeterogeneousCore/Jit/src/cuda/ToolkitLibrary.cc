#include "HeterogeneousCore/Jit/src/cuda/ToolkitLibrary.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <vector>

#include "HeterogeneousCore/Framework/interface/CompiledAtRunTime.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    constexpr int cuda_major = CUDART_VERSION / 1000;

    std::optional<fs::path> locate(std::string const& file) {
      std::error_code ignored;
      if (auto const* const chosen = std::getenv("SLUICE_CUDA_LIBRARIES"); chosen && *chosen) {
        auto path = fs::path(chosen) / file;
        if (fs::exists(path, ignored)) return path;
        throw CannotCompile("there is no {} in '{}', which SLUICE_CUDA_LIBRARIES names", file, chosen);
      }
      std::vector<fs::path> folders;
      if (Dl_info runtime{}; ::dladdr(reinterpret_cast<void*>(&cudaGetLastError), &runtime) != 0) {
        folders.push_back(fs::path(runtime.dli_fname).parent_path());
      }
      folders.insert(folders.end(), {"/usr/local/cuda/lib64", "/usr/local/cuda/lib"});
      for (auto const& folder : folders) {
        if (fs::exists(folder / file, ignored)) return folder / file;
      }
      link_map* loaded = nullptr;
      void* const handle = ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
      if (handle && ::dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0) return loaded->l_name;
      return std::nullopt;
    }

    /// NVRTC opens its other half by name alone, which finds it only if the loader knows the folder or has it already.
    void preload_builtins(fs::path const& library) {
      auto const start = fmt::format("{}-builtins.so.{}.", library.stem().stem().string(), cuda_major);
      std::error_code ignored;
      for (auto const& entry : fs::directory_iterator(library.parent_path(), ignored)) {
        if (entry.path().filename().string().starts_with(start)) ::dlopen(entry.path().c_str(), RTLD_LAZY | RTLD_LOCAL);
      }
    }
  }  // namespace

  ToolkitLibrary::ToolkitLibrary(std::string const& name) {
    auto const file = fmt::format("lib{}.so.{}", name, cuda_major);
    auto const found = locate(file);
    if (!found) {
      throw CannotCompile(
          "{}, a part of the CUDA toolkit, is missing; install it, or name its folder in "
          "SLUICE_CUDA_LIBRARIES",
          file);
    }
    file_ = fs::absolute(*found);
    identity_ = fmt::format("{} {} {}", fs::canonical(file_).string(), fs::file_size(file_),
                            fs::last_write_time(file_).time_since_epoch().count());
  }

  void* ToolkitLibrary::symbol(char const* name) const {
    std::string failure;
    std::call_once(loading_, [&] {
      preload_builtins(file_);
      handle_ = ::dlopen(file_.c_str(), RTLD_LAZY | RTLD_LOCAL);
      if (!handle_) failure = fmt::format(": {}", ::dlerror());
    });
    if (!handle_) throw CannotCompile("cannot load '{}'{}", file_.string(), failure);
    void* const found = ::dlsym(handle_, name);
    if (!found) throw CannotCompile("'{}' is too old: it has no {}", file_.string(), name);
    return found;
  }
}  // namespace sluice::detail
