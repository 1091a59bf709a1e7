#pragma once

#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice::slide {
  /// Blocks of bytes on the device, and what LZ4 has made of them.
  struct Lz4Blocks {
    DeviceSpan<std::byte const*> starts;
    DeviceSpan<std::size_t> sizes;  ///< Written by the compressor.
    DeviceSpan<int> statuses;       ///< 0 for success.
  };

  /// Throws `ConfigError` if nvCOMP is missing.
  void require_nvcomp(Backend backend);

  /// Has nvCOMP compress each block, which is aligned to 4 bytes, into scratch memory that is aligned to 8.
  Lz4Blocks compress_with_nvcomp(Launcher& launcher, std::vector<std::byte const*> const& starts,
                                 std::vector<std::size_t> const& sizes);
}  // namespace sluice::slide
