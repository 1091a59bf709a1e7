#pragma once

#include <cstdint>
#include <string>

#include "HeterogeneousCore/Device/interface/detail/Grid.h"
#include "HeterogeneousCore/Kernel/interface/Team.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  /// Describes one kernel to the back ends. Its address is the kernel's identity.
  ///
  /// A row holds one event's launch: its `Extent`, then the kernel's arguments.
  struct KernelInfo {
    /// Runs the elements or teams from `begin` to `end`. `shuffle` is as in `Team`, and `checked` as in `View`.
    using HostEntry = void (*)(void const* row, Index begin, Index end, std::uint64_t* shuffle, bool checked);

    char const* (*signature)();  ///< The compiler's spelling of a function that is templated on the kernel.
    std::uint32_t row_bytes;
    std::uint32_t items_per_block;  ///< 1 for a team kernel.
    HostEntry host_entry;
    void (*vector_entry)(void const* row, Index begin, Index end) = nullptr;  ///< On x86-64 it needs AVX2.
    /// Gives what the back end launches, as DeviceEntry.h makes it; null without a device compiler.
    void const* (*device_entry)(bool checked) = nullptr;
    /// What a GPU's block needs for the arrays that its teams share; null if they share none.
    std::size_t (*shared_bytes)(void const* row) = nullptr;
    /// Its accesses are reported to the watcher, which alone can run it.
    bool is_watched = false;

    // A kernel that was compiled at run time has these in place of `signature` and `device_entry`.
    char const* name = nullptr;
    void const* device_kernel = nullptr;

    /// Its one row starts with `Segments`, and serves a whole batch.
    bool is_segmented = false;
    /// That form of a kernel that was compiled at run time; null if its row would be too long.
    KernelInfo const* segmented = nullptr;
  };

  SLUICE_API std::string kernel_name(KernelInfo const& kernel);
}  // namespace sluice::detail
