#pragma once

#include "HeterogeneousCore/Framework/interface/Parameter.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice::detail {
  /// A process's place among those of its job on one machine.
  struct NodeShare {
    int index = 0;
    int count = 1;
  };

  /// The table [job]. What is left out is worked out from the machine.
  class JobSettings : Configurable {
   public:
    /// Checks the values and loads the plugins. Throws `ConfigError`.
    explicit JobSettings(Section const& section);

    /// Whether that many threads beat a GPU, on at most that many events.
    using CpuTest = std::function<bool(int threads, std::optional<std::uint64_t> events)>;

    /// Finds the devices and sets their limits. Throws `DeviceError` if none works, or one refuses a limit.
    Execution resolve(NodeShare share, CpuTest const& is_faster_on_cpu = {}) const;

    /// None for auto.
    std::optional<Backend> chosen_backend() const;

    std::optional<std::filesystem::path> memory_log() const;

    bool sets_lanes() const { return lanes_.is_set(); }
    bool sets_batch_bytes() const { return batch_bytes_.is_set(); }

   private:
    void check_memory() const;
    void load_plugins(Section const& section) const;
    std::vector<Device> find_devices(NodeShare share) const;
    Shard chosen_shard() const;

    Parameter<std::string> backend_{this, "backend", "auto", "auto, cpu, cuda, hip, sycl or emulated"};
    Parameter<std::vector<std::int32_t>> devices_{this, "devices", std::nullopt, "The devices that lanes are dealt to"};
    Parameter<std::int32_t> threads_{this, "threads", std::nullopt, "Host threads"};
    Parameter<std::int32_t> lanes_{this, "lanes", std::nullopt, "Batches in flight"};
    Parameter<std::int32_t> batch_{this, "batch", std::nullopt, "The most events in a batch"};
    Parameter<std::int64_t> batch_bytes_{this, "batch_bytes", std::nullopt,
                                         "The most input in a batch of several events"};
    Parameter<std::int64_t> events_{this, "events", std::nullopt, "Stop after this many events"};
    Parameter<std::string> shard_{this, "shard", "0/1", "Run only this part of the events"};
    Parameter<std::int64_t> stack_bytes_{this, "stack_bytes", std::nullopt, "The stack of each device thread"};
    Parameter<std::int64_t> heap_bytes_{this, "heap_bytes", std::nullopt, "The heap of malloc in kernels"};
    Parameter<std::int64_t> printf_bytes_{this, "printf_bytes", std::nullopt, "The buffer of printf in kernels"};
    Parameter<std::int64_t> reserve_device_bytes_{this, "reserve_device_bytes", 0, "Device memory to take in advance"};
    Parameter<std::int64_t> reserve_pinned_bytes_{this, "reserve_pinned_bytes", 0, "Pinned memory to take in advance"};
    Parameter<std::string> memory_{this, "memory", "caching", "How device memory is got"};
    Parameter<std::int64_t> memory_limit_{this, "memory_limit", std::nullopt, "The most to hold on each device"};
    Parameter<std::filesystem::path> memory_log_{this, "memory_log", std::nullopt, "A CSV file of each allocation"};
    Parameter<std::string> on_error_{this, "on_error", "stop", "What a failed event does to the job: stop or skip"};
    Parameter<std::string> recording_{this, "recording", "auto",
                                      "auto, or per_event to record no module once for a batch"};
    Parameter<bool> debug_{this, "debug", false, "Run one batch at a time, to find a fault"};
    Parameter<std::int64_t> seed_{this, "seed", 0, "The key of the random numbers"};
    Parameter<std::vector<std::filesystem::path>> plugins_{this, "plugins", std::nullopt,
                                                           "Further shared libraries with modules"};
  };
}  // namespace sluice::detail
