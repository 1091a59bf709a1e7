#pragma once

#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice::detail {
  constexpr std::size_t round_up(std::size_t bytes, std::size_t unit = block_alignment) {
    return (bytes + unit - 1) / unit * unit;
  }

  /// On `emulated`, spoils a block that stays in a resource, behind the work that still uses it.
  inline void poison_freed(void* data, std::size_t bytes, Stream const& stream) noexcept {
    if (!stream.device().capabilities().checks_memory) return;
    if (stream.known_idle()) return write_poison(data, bytes);
    stream.submit()->poison(data, bytes);
  }
}  // namespace sluice::detail
