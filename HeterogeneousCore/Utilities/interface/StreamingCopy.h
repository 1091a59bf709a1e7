#pragma once

#include <cstddef>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// What a core can write before the start of it has left its cache.
  inline constexpr std::size_t cached_bytes = std::size_t{2} << 20;

  /// `memcpy` with non-temporal stores, for one part of more than `cached_bytes`. It spares the memory the reading of
  /// what is overwritten, which the C library does only for far larger parts.
  SLUICE_API void streaming_copy(void* to, void const* from, std::size_t bytes) noexcept;
}  // namespace sluice
