#pragma once

#include <deque>
#include <exception>
#include <memory>

#include "HeterogeneousCore/Framework/src/runtime/Retry.h"
#include "HeterogeneousCore/Framework/src/stages/Executor.h"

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
    void run_alone();

    /// Gives the results to the writers and the accumulators. Throws if the batch failed.
    void commit();

    Index events() const { return retry_.claim().size; }
    std::uint64_t batch_number() const { return work_.batch_number; }
    /// The most events in an attempt, which is less than all if the batch was split.
    Index attempt_size() const { return retry_.batch_size(); }
    /// Set if the batch failed because the device did, and not because of one of its events.
    std::optional<std::string> const& device_fault() const { return retry_.device_fault(); }

    std::optional<LaneProfile::Cost> cost() const { return parts_.profile.cost(); }

    /// Adds what it has counted.
    void fill_in(Report& report) const;
    /// Counts from zero, for another job.
    void reset_counts();

   private:
    void begin_claim();
    Task run_batch();
    /// Returns false if the lane must wait.
    bool go_on();
    bool begin_wait();
    /// Memory has run out although the batch ran alone.
    void make_room(std::string const& cause) noexcept;
    void abandon_batch() noexcept;
    void end_batch() noexcept;

    JobState& job_;
    std::size_t device_;
    StreamMemory memory_;  ///< It outlasts the recorder, since it returns the stream to the job.
    std::deque<Account> accounts_;
    Recorder recorder_;
    LaneContext parts_;
    std::vector<std::unique_ptr<Executor>> executors_;
    Retry retry_{parts_.batch, accounts_};
    std::uint64_t events_committed_ = 0;
    std::uint64_t events_skipped_ = 0;
    bool is_evicted_ = false;

    // The present claim:
    Work work_{};
    bool is_timed_ = false;
    bool is_alone_ = false;
    std::uint64_t sharers_mark_ = 0;  ///< From before memory was last freed for it.

    // The present batch:
    std::optional<Task> task_;
    ReadyEvent ready_;  ///< Shared by all that the batch's host readers wait for.
    std::exception_ptr poll_error_;
  };
}  // namespace sluice::detail
