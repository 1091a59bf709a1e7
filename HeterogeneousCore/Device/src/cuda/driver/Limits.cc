#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/src/cuda/Runtime.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    std::size_t limit_of_current_device(cudaLimit limit) {
      std::size_t bytes = 0;
      cuda_check(cudaDeviceGetLimit(&bytes, limit));
      return bytes;
    }

    void set_limit(Device device, cudaLimit limit, std::string_view name, std::size_t bytes) {
      DeviceGuard const guard(device);
      static std::mutex mutex;
      // What was asked for, and what the driver rounded it to.
      static auto& changes = *new std::map<std::pair<int, cudaLimit>, std::pair<std::size_t, std::size_t>>;
      std::scoped_lock const lock(mutex);
      auto& last_change = changes[{device.index(), limit}];
      // A limit that a kernel has used cannot be set even to what it is, yet a job must be able to run twice.
      auto const present = limit_of_current_device(limit);
      if (present == bytes || last_change == std::pair(bytes, present)) return;
      try {
        cuda_check(cudaDeviceSetLimit(limit, bytes));
      } catch (Error const& error) {
        throw DeviceError("cuda device {} cannot change {} from {} to {}: that is too much{}; {}", device.index(), name,
                          present, bytes, limit == cudaLimitStackSize ? "" : ", or a kernel has already used it",
                          error.what());
      }
      last_change = {bytes, limit_of_current_device(limit)};
    }
  }  // namespace

  void set_device_limits(Device device, DeviceLimits const& limits) {
    if (limits.stack_bytes) set_limit(device, cudaLimitStackSize, "stack_bytes", *limits.stack_bytes);
    if (limits.heap_bytes) set_limit(device, cudaLimitMallocHeapSize, "heap_bytes", *limits.heap_bytes);
    if (limits.printf_bytes) set_limit(device, cudaLimitPrintfFifoSize, "printf_bytes", *limits.printf_bytes);
  }

  DeviceLimits limits_of_current_device() {
    return {.stack_bytes = limit_of_current_device(cudaLimitStackSize),
            .heap_bytes = limit_of_current_device(cudaLimitMallocHeapSize),
            .printf_bytes = limit_of_current_device(cudaLimitPrintfFifoSize)};
  }
}  // namespace sluice::detail
