#pragma once

#include <array>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"

namespace sluice::detail {
  /// What one of a job's streams takes its memory from. One thread at a time may use it.
  struct StreamMemory {
    /// Returns the idle blocks of its own cache, if it has one.
    void release(MemoryKind kind) const noexcept;
    void release() const noexcept;

    std::shared_ptr<MemoryResource> device;
    std::shared_ptr<CachingResource> device_cache;
    std::shared_ptr<CachingResource> pinned;
  };

  /// The resources that [job] asks for. Any thread may use it.
  class JobMemory {
   public:
    static constexpr std::array<std::string_view, 7> kinds{"caching", "direct",  "async",  "pool",
                                                           "arena",   "binning", "managed"};

    /// Takes the reserves, and starts the log.
    explicit JobMemory(Execution const& execution);

    StreamMemory for_stream(Device device) const;

    /// Has the shared pools return their free chunks, the reserve too. An event that runs alone then fits or not
    /// whatever came before it.
    void release() const;

    /// Throws if the log could not be written.
    void flush_log() const;

    /// On all devices, pinned memory and idle blocks included.
    std::size_t held_bytes() const;

    void fill_in(Report& report) const;

   private:
    struct Stack {
      std::shared_ptr<StatisticsAdaptor> held;
      std::shared_ptr<MemoryResource> top;
    };

    /// A device that a job lists twice has one of these all the same, so that a limit holds for all of it.
    struct OfDevice {
      Device device;
      Stack own;
      Stack pinned;
    };

    Stack device_stack(Device device, Execution const& execution) const;

    std::string kind_;
    std::vector<OfDevice> devices_;
    std::shared_ptr<LoggingAdaptor::Log> log_;
  };
}  // namespace sluice::detail
