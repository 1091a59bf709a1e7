#pragma once

#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/JobState.h"

namespace sluice::detail {
  /// What a batch has for the writers and the accumulators, held until its turn to commit.
  class BatchResults {
   public:
    /// Consecutive events of one attempt and one run.
    struct RunSlice {
      Index first = 0;
      Index end = 0;
      RunSpan span;
      std::vector<std::vector<std::string>> written;         ///< By stage: a writer's bytes, in parts.
      std::vector<std::pair<WideWord*, std::int64_t>> sums;  ///< What is to be added to which word, unless it is 0.
    };

    explicit BatchResults(JobState& shared) : job_(shared) {}

    void clear() { kept_ = used_ = 0; }

    /// Drops those of an attempt that was not kept.
    void begin_attempt();
    RunSlice& add_slice(Index first, EventId const& id);
    std::span<RunSlice> attempt() { return std::span(slices_).subspan(kept_, used_ - kept_); }

    /// The slice of this attempt that has the event; for one that is in none, a neighbour.
    RunSlice& slice_of(Index event);
    /// What a writer appends for the whole slice. It comes before the parts for single events.
    std::string& own_bytes(std::size_t stage, Index event);

    /// Gives each accumulator of a stage zeroed words for each slice. Those of one side and slice lie back to back.
    void open_accumulators(Stage const& stage, Recorder& recorder);
    /// For an event of the stage that was opened last.
    std::int64_t* words_of(AccumulatorPort const& accumulator, Index event);
    /// Has their words brought to the host.
    void close_accumulators(Recorder& recorder);

    /// All of the attempt's commands must have run.
    void keep_attempt();

    /// Calls `after_writer(stage)` whenever one has taken bytes.
    void commit(std::function<void(std::size_t)> const& after_writer);

   private:
    struct Words {
      AccumulatorPort* accumulator;
      std::int64_t* data;
      std::size_t stride;  ///< From one slice to the next.
    };

    JobState& job_;
    std::vector<RunSlice> slices_;  ///< Only ever grows, so that their memory is reused.
    std::size_t kept_ = 0;
    std::size_t used_ = 0;
    std::vector<Words> open_;
    std::vector<Words> closed_;
  };
}  // namespace sluice::detail
