#pragma once

#include <deque>
#include <exception>
#include <memory>

#include "HeterogeneousCore/Framework/src/ModuleRun.h"
#include "HeterogeneousCore/Framework/src/Transfers.h"
#include "HeterogeneousCore/Memory/interface/CachingResource.h"

namespace sluice::detail {
  /// One batch in flight, with a stream and memory caches of its own. One thread at a time works on a lane, so
  /// nothing in it takes a lock.
  class Lane {
   public:
    Lane(Schedule const& schedule, std::vector<std::string> const& inputs, Device device);

    /// `first_place` is the place in the job of the claim's first event.
    void start(std::unique_ptr<Claim> claim, std::uint64_t first_place);

    /// Runs until the batch must wait for the device (false), or has ended, well or badly (true).
    bool advance() noexcept;

    /// Whether the wait is over.
    bool poll() noexcept;

    /// Gives the writers their bytes. Throws if the batch failed.
    void commit();

    Index events() const { return events_; }
    /// Set if the batch failed because the device did, and not because of one of its events.
    std::optional<std::string> const& device_fault() const { return device_fault_; }

    Device device() const { return recorder_.stream().device(); }
    WorkCounts const& counts() const { return recorder_.counts(); }
    std::size_t peak_bytes(MemoryKind kind) const;

   private:
    /// Where `advance` goes on.
    enum class Next { fill, enter_stage, start_module, resume_module, leave_stage, finish };

    struct StageState {
      explicit StageState(Recorder& recorder) : scratch(recorder, MemoryKind::device) {}
      Arena scratch;
      std::vector<std::string> parts;  ///< Of a writer's output.
    };

    /// Returns false if the lane must wait.
    bool step();
    void fill();
    bool begin_wait();
    void fail_whole_batch();
    void finish() noexcept;

    std::shared_ptr<CachingResource> device_memory_;
    std::shared_ptr<CachingResource> pinned_memory_;
    Recorder recorder_;
    Batch batch_;
    Transfers transfers_;
    ModuleRun module_run_;
    SourceContext source_context_;
    std::deque<StageState> states_;

    std::unique_ptr<Claim> claim_;
    std::uint64_t first_place_ = 0;
    Index events_ = 0;
    std::size_t stage_ = 0;
    Next next_ = Next::finish;
    bool waited_ = false;
    ReadyEvent ready_;  ///< Shared by all that the batch's host readers wait for.
    std::exception_ptr poll_error_;
    std::optional<std::string> device_fault_;
  };
}  // namespace sluice::detail
