#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Device/interface/Stream.h"
#include "HeterogeneousCore/Device/src/BlockSizes.h"

namespace sluice::detail {
  /// What the streams of one emulated device share: its memory, its seed and its fault.
  class EmulatedState {
   public:
    /// No memory of the host lies this near to a block, so that an access which misses one can be told from it.
    static constexpr std::size_t margin_bytes = 1024;

    void configure(emulated::Options const& options);

    void* allocate(std::size_t bytes, MemoryKind kind);
    void deallocate(void* data, std::size_t bytes, MemoryKind kind) noexcept;

    /// 0 if no block of this device holds `data`.
    std::size_t bytes_to_end_of_block(void const* data) const;

    /// Throws if the range starts in a block of this device and runs past its end.
    void check_range(void const* data, std::size_t bytes) const;

    std::size_t live_blocks() const;

    std::uint64_t draw_seed();

    /// Throws if this is the launch that was set to fail.
    void count_launch();

    /// Keeps the first fault.
    void set_fault(std::string const& cause);
    bool faulted() const;
    void throw_if_faulted() const;

   private:
    mutable std::mutex mutex_;
    emulated::Options options_;
    std::string fault_;
    std::size_t device_bytes_in_use_ = 0;
    BlockSizes blocks_;
  };
}  // namespace sluice::detail
