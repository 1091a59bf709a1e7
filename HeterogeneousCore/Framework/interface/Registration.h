#pragma once

#include "HeterogeneousCore/Launch/interface/KernelEntry.h"

namespace sluice {
  class Module;

  /// Rises whenever a plugin built against earlier headers would misbehave.
  inline constexpr int abi_version = 5;

}  // namespace sluice

/// Its signature never changes, so that a plugin of any version gets as far as being refused.
extern "C" SLUICE_API bool sluice_register_module(int abi_version, char const* type, char const* description,
                                                  sluice::Module* (*make)(), bool const* lacks_device_code) noexcept;

/// Makes a module's class known to configurations, under the class's name.
#define SLUICE_MODULE(Type, description)                                                \
  [[maybe_unused]] static bool const sluice_registered_##Type = sluice_register_module( \
      ::sluice::abi_version, #Type, description, &::sluice::detail::make_module<Type>,  \
      ::sluice::detail::compiles_device_code ? nullptr : &::sluice::detail::library_lacks_device_code)
