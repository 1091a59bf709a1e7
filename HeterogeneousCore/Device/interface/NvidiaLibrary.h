#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "HeterogeneousCore/Device/interface/Backend.h"
#include "HeterogeneousCore/Utilities/interface/detail/Unavailable.h"

namespace sluice {
  /// One of NVIDIA's libraries, loaded only when it is first called: NVRTC takes longer to load than a cached program
  /// does. It is never unloaded.
  class SLUICE_API NvidiaLibrary {
   public:
    struct Name {
      std::string stem;            ///< Like "nvrtc".
      std::optional<int> version;  ///< Of its interface; none if that is the CUDA runtime's.
      std::string package;         ///< On PyPI.
    };

    /// Throws `Unavailable` if it is nowhere to be found.
    explicit NvidiaLibrary(Name const& name, Backend backend = Backend::cuda);

    /// Whether such libraries serve the back end. For tests, `emulated` takes those in the folder `SLUICE_STAND_INS`.
    static bool serves(Backend backend);

    /// Changes whenever the library does.
    std::string const& identity() const { return identity_; }

    /// Becomes a pointer to a function of any type.
    struct Address {
      template <class Function>
      operator Function*() const {
        return reinterpret_cast<Function*>(value);
      }

      void* value;
    };

    /// Throws `Unavailable` if the library cannot be loaded, or lacks it.
    Address function(char const* name) const;

   private:
    std::filesystem::path file_;
    std::string identity_;
    mutable std::once_flag loading_;
    mutable void* handle_ = nullptr;
    mutable std::string failure_;
  };

  /// The process's one `Functions(backend)`, for `cuda` or for the stand-ins. One that throws is tried again.
  template <class Functions>
  Functions const& loaded_once(Backend backend) {
    if (backend == Backend::cuda) {
      static auto const& real = *new Functions(backend);
      return real;
    }
    static auto const& stand_in = *new Functions(backend);
    return stand_in;
  }
}  // namespace sluice
