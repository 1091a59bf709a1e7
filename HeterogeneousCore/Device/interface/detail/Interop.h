#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "HeterogeneousCore/Device/interface/Stream.h"

// What sharing a GPU's memory with other libraries and processes needs of CUDA. Not for users.

namespace sluice::detail {
  /// The GPU that another library calls by that number.
  inline Device cuda_device(int index) { return Device(Backend::cuda, index); }

  /// The GPU that device, managed or pinned memory belongs to; none for other addresses.
  SLUICE_API std::optional<Device> gpu_of(void const* address);

  /// Waits for the work of every library.
  SLUICE_API void wait_for_gpu(Device device);

  /// Owns a `cudaEvent_t`, which marks the stream's work so far.
  SLUICE_API std::shared_ptr<void> record_cuda_event(Stream const& stream, bool for_other_processes = false);
  SLUICE_API void wait_for_cuda_event(Stream const& stream, void* event);

  struct IpcHandles {
    std::string memory;  ///< Names the whole allocation.
    std::string event;
    std::size_t offset;
  };

  SLUICE_API IpcHandles export_to_processes(Device device, void const* address, void* event);

  struct OpenedMemory {
    std::shared_ptr<void> allocation;  ///< Closes it.
    std::size_t bytes;
  };

  /// The stream's later work waits for the event.
  SLUICE_API OpenedMemory open_from_process(Stream const& stream, IpcHandles const& handles);
}  // namespace sluice::detail
