#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::emulated {
  /// Fills memory of the emulated back end that is new or freed. It reads as NaN in float32 and float64.
  inline constexpr std::uint32_t poison = 0xfffa5a5a;

  struct Options {
    /// Draws the delays, and the order of elements and phases.
    std::uint64_t seed = 1;
    /// The size of each device.
    std::size_t device_bytes = std::numeric_limits<std::size_t>::max();
    /// After this many more launches, one fails, and so does every later call on its device, as after a real fault.
    std::optional<std::uint64_t> launches_before_fault = std::nullopt;
    /// 32 as on NVIDIA's cards, or 64 as on AMD's large ones. Without it `SLUICE_EMULATED_WARP` decides, or else 32.
    std::optional<int> warp_size = std::nullopt;
  };

  /// Applies to all emulated devices, and clears their faults. Call it while they have no work.
  SLUICE_API void configure(Options const& options);

  /// The blocks of device and pinned memory that all emulated devices have given out and not got back.
  SLUICE_API std::size_t live_blocks();
}  // namespace sluice::emulated

namespace sluice::detail {
  SLUICE_API void write_poison(void* data, std::size_t bytes);
}  // namespace sluice::detail
