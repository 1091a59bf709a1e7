#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/graph/Schedule.h"
#include "HeterogeneousCore/Framework/src/products/HostStore.h"
#include "HeterogeneousCore/Framework/src/products/JobMemory.h"

namespace sluice::detail {
  /// Copies conditions to one device, on a stream of its own that no lane's work can hold up.
  struct ConditionUploader {
    explicit ConditionUploader(StreamMemory own_memory)
        : memory(std::move(own_memory)), recorder(memory.stream, memory.device, memory.pinned) {}

    std::mutex mutex;  ///< Guards all of it, and all that is carved from its memory.
    StreamMemory memory;
    Recorder recorder;
    std::uint64_t uploads = 0;
  };

  /// What one module made for one range. Each batch that reads it shares in its ownership until the batch has ended.
  class ConditionSet {
   public:
    struct OnDevice {
      void* address;
      ReadyEvent ready;
    };

    ConditionSet(Schedule const& schedule, std::deque<ConditionUploader>& uploaders);
    ~ConditionSet() { drop_device_copies(); }

    ProductStore& on_host() { return host_.store; }

    /// Starts the copy if this is the first use on that device. Any thread may call it.
    OnDevice on_device(Transfer const& transfer, std::size_t device);

    void drop_device_copies() noexcept;

    Validity validity{};

   private:
    struct Copy {
      std::unique_ptr<ProductStore> store;
      std::map<int, ReadyEvent> ready;  ///< By slot.
    };

    Schedule const& schedule_;
    std::deque<ConditionUploader>& uploaders_;
    HostStore host_;
    std::vector<Copy> copies_;
  };

  /// The conditions of a job.
  class Conditions {
   public:
    explicit Conditions(Schedule const& schedule) : schedule_(schedule), modules_(schedule.stages.size()) {}

    /// The set of a stage's module that holds for the event, made if there is none; call it for earlier stages first.
    /// One thread at a time calls it, for the job's events in order. Throws what the module throws.
    std::shared_ptr<ConditionSet> const& find(std::size_t stage, EventId const& event);

    std::uint64_t ranges_made(std::size_t stage) const { return modules_[stage].ranges_made; }

    /// Gives back all memory on the devices; what is still needed is uploaded again. No lane may be in an attempt.
    void evict();

    void fill_in(Report& report) const;

    /// One for each of the job's devices; none if there are no conditions.
    std::deque<ConditionUploader> uploaders;

   private:
    struct OfModule {
      std::shared_ptr<ConditionSet> current;
      std::vector<std::weak_ptr<ConditionSet>> in_use;  ///< In case the input comes back to one.
      std::uint64_t ranges_made = 0;
    };

    std::shared_ptr<ConditionSet> make(Stage const& stage, EventId const& event);

    Schedule const& schedule_;
    std::vector<OfModule> modules_;
  };
}  // namespace sluice::detail
