#pragma once

#include <filesystem>
#include <mutex>
#include <string>

namespace sluice::detail {
  /// A library of the CUDA toolkit that is loaded only when it is first called: NVRTC takes longer to load than a
  /// cached program does.
  class ToolkitLibrary {
   public:
    /// `name` is like "nvrtc". Throws `CannotCompile` if it is nowhere to be found.
    explicit ToolkitLibrary(std::string const& name);

    /// Changes whenever the library does.
    std::string const& identity() const { return identity_; }

    template <class Function>
    Function* function(char const* name) const {
      return reinterpret_cast<Function*>(symbol(name));
    }

   private:
    void* symbol(char const* name) const;

    std::filesystem::path file_;
    std::string identity_;
    mutable std::once_flag loading_;
    mutable void* handle_ = nullptr;
  };
}  // namespace sluice::detail

#define SLUICE_LIBRARY_FUNCTION(library, name) (library).function<decltype(name)>(#name)
