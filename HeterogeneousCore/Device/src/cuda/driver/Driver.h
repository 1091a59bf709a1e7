#pragma once

#include <cuda.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  /// Null if there is no driver. Linking to it would keep the program from starting where there is none.
  void* find_driver_function(char const* name);

  template <class Function, class... Args>
  void call_driver(char const* name, Function* function, Args... args) {
    if (!function) throw DeviceError("the NVIDIA driver has no {}", name);
    if (CUresult const status = function(args...); status != CUDA_SUCCESS) {
      throw DeviceError("{} failed with status {}", name, static_cast<int>(status));
    }
  }
}  // namespace sluice::detail

// In two steps, since cuda.h renames many functions to their latest version.
#define SLUICE_DRIVER_NAME(name) #name
#define SLUICE_DRIVER_FUNCTION(name)                                                                           \
  [] {                                                                                                         \
    static auto* const found =                                                                                 \
        reinterpret_cast<decltype(&(name))>(::sluice::detail::find_driver_function(SLUICE_DRIVER_NAME(name))); \
    return found;                                                                                              \
  }()
#define SLUICE_CALL_DRIVER(name, ...) ::sluice::detail::call_driver(#name, SLUICE_DRIVER_FUNCTION(name), __VA_ARGS__)
