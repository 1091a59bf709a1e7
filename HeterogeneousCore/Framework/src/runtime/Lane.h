#pragma once

#include <deque>
#include <exception>
#include <memory>

#include "HeterogeneousCore/Framework/src/batch/Transfers.h"
#include "HeterogeneousCore/Framework/src/runtime/LaneProfile.h"
#include "HeterogeneousCore/Framework/src/stages/ModuleRun.h"

namespace sluice::detail {
  /// One batch in flight, with a stream and memory caches of its own. One thread at a time works on a lane, so
  /// nothing in it takes a lock.
  class Lane {
   public:
    enum class Outcome {
      waits,    ///< For its device or at a sequencer: poll it.
      starved,  ///< It ran out of memory that other lanes may hold, and will start again.
      ended     ///< Well or badly.
    };

    /// A claim, with its place among the job's batches and that of its first event among the job's events.
    struct Work {
      std::unique_ptr<Claim> claim;
      std::uint64_t batch_number;
      std::uint64_t first_place;
      std::int64_t claim_began;
      std::int64_t claim_ended = 0;
    };

    /// `device` is a place in the job's devices.
    Lane(JobState& shared, std::size_t device, int number);
    ~Lane();

    void start(Work work);

    Outcome advance() noexcept;

    /// Whether the wait is over.
    bool poll() noexcept;

    /// Gives all of the lane's memory back. An unfinished attempt will start again.
    void evict() noexcept;

    /// No other lane holds memory until this batch ends. So when that runs out, the batch is split; one event fails.
    void run_alone() { alone_ = true; }

    /// Gives the results to the writers and the accumulators. Throws if the batch failed.
    void commit();

    Index events() const { return batch_.size; }
    std::uint64_t batch_number() const { return work_.batch_number; }
    /// The most events in an attempt, which is less than all if the batch was split.
    Index attempt_size() const { return attempt_size_; }
    /// Set if the batch failed because the device did, and not because of one of its events.
    std::optional<std::string> const& device_fault() const { return device_fault_; }

    /// Adds what it has counted.
    void fill_in(Report& report) const;
    /// Counts from zero, for another job.
    void reset_counts();

   private:
    /// Where `advance` goes on.
    enum class Next {
      begin,
      fill,
      admit,
      enter_stage,
      gather,
      start_module,
      resume_module,
      leave_stage,
      end_attempt,
      finish
    };

    // These return false if the lane must wait.
    bool step();
    bool admit();
    bool gather();
    bool lacks_sizes();
    bool start_module();
    bool after_module();
    bool begin_wait();
    bool enter_sequencer();

    void begin();
    void fill();
    void leave_stage();
    void leave_sequencer(bool passes) noexcept;
    void end_attempt();
    void refuse_repeat();
    void split_or_fail(std::string const& cause);
    void fail_whole_batch();
    void abandon_attempt() noexcept;
    void release_attempt() noexcept;

    JobState& job_;
    StreamMemory memory_;
    std::deque<Account> accounts_;
    Recorder recorder_;
    Batch batch_;
    Admission admission_{batch_};
    Arrivals arrivals_{batch_};
    Transfers transfers_{batch_, admission_, arrivals_};
    ModuleRun module_run_{batch_};
    LaneProfile profile_;
    std::uint64_t events_committed_ = 0;
    std::uint64_t events_skipped_ = 0;

    // The present batch:
    Work work_{};
    bool timed_ = false;
    bool alone_ = false;
    bool evicted_ = false;
    Index attempt_size_ = 0;
    std::vector<Index> consumed_;  ///< By stage: the events before this one, if it `runs_once`, are done.
    std::vector<Index> started_;   ///< The same, for those that it has begun on, if it `forbids_repeat`.
    std::optional<std::string> device_fault_;

    // The present attempt:
    Next next_ = Next::finish;
    bool began_without_memory_ = false;
    std::size_t arrived_stages_ = 0;  ///< All commands of the stages before this one have run.
    std::uint64_t native_calls_before_module_ = 0;
    bool waited_ = false;
    ReadyEvent ready_;  ///< Shared by all that the batch's host readers wait for.
    Sequencer* awaited_sequencer_ = nullptr;
    Sequencer* entered_sequencer_ = nullptr;
    std::exception_ptr poll_error_;
  };
}  // namespace sluice::detail
