#pragma once

#include <map>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// Where one lane's time and memory go, stage by stage, and the spans of a trace.
  class LaneProfile {
   public:
    LaneProfile(Batch& batch, std::size_t device, int lane)
        : batch_(batch),
          device_(device),
          lane_(lane),
          traces_(batch.job.observer.on_trace),
          stages_(batch.job.schedule.stages.size()) {}

    /// Returns whether the commands of this batch are to be timed.
    bool start_batch(std::uint64_t first_place, Index events);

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

    /// The present stage has taken the whole batch at once; or with a reason, its events one by one.
    void note_recording(char const* why_per_event = nullptr);

    /// What the stages before the present one have taken.
    std::size_t batch_bytes() const { return bytes_; }

    struct Cost {
      Index events;
      std::size_t bytes;
      std::int64_t host_nanoseconds;
    };

    /// Of the last batch, if it was clocked.
    std::optional<Cost> cost() const {
      return weight_ > 0 ? std::optional(Cost{events_, bytes_, clocked_nanoseconds_}) : std::nullopt;
    }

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

    struct KernelProfile {
      std::string name;
      std::int64_t nanoseconds[2] = {};
    };

    struct StageProfile {
      std::uint64_t events = 0;
      std::uint64_t rejected = 0;
      bool took_whole_batches = false;
      char const* why_per_event = nullptr;
      std::int64_t host_nanoseconds = 0;
      std::int64_t device_nanoseconds[2] = {};
      std::map<KernelInfo const*, KernelProfile> kernels;
      std::size_t peak_device_bytes = 0;
      std::size_t peak_pinned_bytes = 0;
    };

    void choose_weight();
    void charge_now(std::size_t stage, std::string_view category);
    void add_host_span(std::string_view name, std::string_view category, std::int64_t begin, std::int64_t end);
    bool is_on_cpu() const { return batch_.recorder.stream().device().capabilities().is_host; }
    Phase phase() const { return batches_ == 1 ? cold : warm; }

    Batch& batch_;
    std::size_t device_;
    int lane_;
    bool traces_;
    std::vector<StageProfile> stages_;
    std::uint64_t batches_ = 0;
    std::uint64_t first_place_ = 0;
    Index events_ = 0;
    std::size_t bytes_ = 0;  ///< That the batch has taken so far.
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
