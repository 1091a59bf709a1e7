#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "HeterogeneousCore/Framework/src/runtime/Lane.h"

namespace sluice::detail {
  /// The lanes of a job and of those that reuse its modules, each made when it is first needed, and how much work they
  /// may be given. It takes no lock.
  class LanePool {
   public:
    struct Slot {
      Lane* lane;  ///< Null until `ensure_lane` has made it.
      std::size_t device;
      std::thread::id thread;  ///< That took it.
    };

    explicit LanePool(JobState& shared);

    /// For another job, after one that has given all lanes back.
    void restart();

    std::vector<unsigned> const& cpus_near_device(std::size_t device) const { return devices_[device].cpus; }

    bool has_room() const { return taken_ < lane_limit_; }
    int most_lanes() const { return most_lanes_; }
    Index batch_limit() const { return batch_limit_; }
    std::size_t byte_limit() const { return job_.execution.batch_bytes * (has_run_out_ ? 1 : byte_factor_); }

    /// On the device that has the fewest batches. On `cpu`, a lane whose memory the calling thread has in its cache.
    Slot take();
    void give_back(Slot slot);

    /// May run beside `take` and `give_back`, but not beside itself.
    Lane& ensure_lane(Slot& slot);

    std::vector<std::unique_ptr<Lane>> const& lanes() const { return lanes_; }

    /// Memory has run out with the lanes that are taken now.
    void halve_lanes();
    void limit_batch(Index events);

    /// A batch has passed without running out. Many of those loosen the limits again, or add a spare lane.
    void note_success();
    /// Lets batches of tiny events grow, as far as their memory and the host's time for one stay small. So do those
    /// of larger events, once the job has proved long.
    void note_cost(LaneProfile::Cost cost);
    Index wanted_batch() const { return wanted_batch_; }

   private:
    struct OnDevice {
      std::vector<Slot> idle;
      int taken = 0;
      std::vector<unsigned> cpus;
    };

    int first_lanes() const;
    bool may_take_spare_lane() const;

    JobState& job_;
    std::vector<std::unique_ptr<Lane>> lanes_;
    std::vector<OnDevice> devices_;
    std::size_t last_device_;
    int slots_ = 0;
    int taken_ = 0;
    int most_lanes_;
    int lane_limit_;
    Index batch_limit_;
    Index wanted_batch_ = batch_limit_;  ///< The limit, unless memory has run out.
    int successes_ = 0;
    int slow_batches_ = 0;  ///< In a row.
    std::uint64_t batches_ = 0;
    std::size_t byte_factor_ = 1;
    bool has_run_out_ = false;
  };
}  // namespace sluice::detail
