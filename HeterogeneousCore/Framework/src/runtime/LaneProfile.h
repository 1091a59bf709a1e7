#pragma once

#include <optional>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// Where one lane's time and memory go, stage by stage, and the spans of a trace.
  class LaneProfile {
   public:
    LaneProfile(Batch& batch, int lane)
        : batch_(batch), lane_(lane), traces_(batch.job.observer.on_trace), stages_(batch.schedule.stages.size()) {}

    /// Returns whether the device is to time this batch.
    bool start_batch(std::uint64_t first_place);

    /// The host's work for the lane starts or goes on.
    void resume() {
      if (weight_ > 0) since_ = batch_.job.nanoseconds();
    }

    /// The host's work since the last call was for that stage.
    void charge(std::size_t stage, std::string_view category = "module") {
      if (weight_ > 0) charge_now(stage, category);
    }

    /// For work that was done for the batch before it had a lane.
    void charge_claim(std::int64_t begin, std::int64_t end);

    /// It was the issuing of merged commands.
    void charge_issue();

    /// Before the present stage's memory is released.
    void note_memory();

    /// Call when the stream has run all that was recorded.
    void receive_times();

    /// Counts the events of a stage whose work stands.
    void keep_stage(std::size_t stage);

    /// Hands the spans so far to the observer.
    void flush_trace();

    /// For another job. Its first batch is clocked on the host; the device is still timed only now and then.
    void reset() {
      stages_.assign(stages_.size(), {});
      warm_events_ = timed_warm_events_ = 0;
      unclocked_batches_ = 0;
      clocked_nanoseconds_ = INT64_MAX;
    }

    /// Adds to those of the other lanes.
    void add_to(std::vector<ModuleReport>& modules) const;

   private:
    /// The first batch loads kernels, so it is no sample of the others.
    enum Phase { cold, warm };

    struct StageProfile {
      std::uint64_t events = 0;
      std::uint64_t rejected = 0;
      std::int64_t host_nanoseconds = 0;
      std::int64_t device_nanoseconds[2] = {};
      std::size_t peak_bytes[2] = {};  ///< By `Side`.
    };

    void choose_weight();
    void charge_now(std::size_t stage, std::string_view category);
    void add_host_span(std::string_view name, std::string_view category, std::int64_t begin, std::int64_t end);
    Phase phase() const { return batches_ == 1 ? cold : warm; }

    Batch& batch_;
    int lane_;
    bool traces_;
    std::vector<StageProfile> stages_;
    std::uint64_t batches_ = 0;
    std::uint64_t first_place_ = 0;
    std::uint64_t warm_events_ = 0;
    std::uint64_t timed_warm_events_ = 0;
    std::int64_t since_ = 0;
    int weight_ = 1;  ///< How many batches the host's times of this one stand for; with 0 it reads no clock.
    int unclocked_batches_ = 0;
    std::int64_t clocked_nanoseconds_ = 0;      ///< Of the last batch that had a weight.
    std::optional<std::int64_t> clock_offset_;  ///< From the device's clock to the job's.
    std::int64_t device_busy_until_ = 0;
    std::vector<TraceSpan> spans_;
  };
}  // namespace sluice::detail
