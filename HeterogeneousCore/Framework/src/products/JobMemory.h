#pragma once

#include <functional>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/products/MemorySharers.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"
#include "HeterogeneousCore/Memory/interface/LoggingAdaptor.h"
#include "HeterogeneousCore/Memory/interface/StatisticsAdaptor.h"

namespace sluice::detail {
  /// One of a job's streams, and what it takes its memory from. One thread at a time may use it.
  struct StreamMemory {
    /// Returns the idle blocks of its own cache, if it has one.
    void release(MemoryKind kind) const noexcept;
    void release() const noexcept;

    Stream stream;
    std::shared_ptr<MemoryResource> device;
    std::shared_ptr<CachingResource> device_cache;
    std::shared_ptr<CachingResource> pinned;
    std::shared_ptr<void> lease = nullptr;  ///< When it ends, the stream and its caches wait for another lane.
  };

  /// The resources that [job] asks for, which the jobs of a workspace share. Any thread may use it.
  class JobMemory {
   public:
    /// Takes the reserves, and starts the log. `evict_idle` frees what is kept for later jobs.
    explicit JobMemory(Execution const& execution, std::function<void()> evict_idle = {},
                       MemorySharers* sharers = nullptr);
    ~JobMemory() { drop_idle_streams(); }

    /// One that an earlier job has left, or else a new one. It must not outlast this object.
    StreamMemory for_stream(Device device);

    void drop_idle_streams() noexcept;

    /// Has the shared pools return their free chunks, the reserve too. An event that runs alone then fits or not
    /// whatever came before it.
    void release() const;

    /// Throws if the log could not be written.
    void flush_log() const;

    /// On all devices, pinned memory and idle blocks included.
    std::size_t held_bytes() const;

    void fill_in(Report& report) const;

    /// Null outside a workspace.
    MemorySharers* sharers() const { return sharers_; }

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

    StreamMemory take_stream(Device device);
    Stack device_stack(Device device, Execution const& execution) const;

    std::string kind_;
    std::vector<OfDevice> devices_;
    std::shared_ptr<LoggingAdaptor::Log> log_;
    std::function<void()> evict_idle_;
    MemorySharers* sharers_;
    std::mutex idle_mutex_;
    std::vector<StreamMemory> idle_;
  };
}  // namespace sluice::detail
