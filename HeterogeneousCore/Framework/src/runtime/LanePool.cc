#include "HeterogeneousCore/Framework/src/runtime/LanePool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  namespace {
    // Running out again costs the work of all lanes, so it must stay rare.
    constexpr int successes_per_step = 64;
    // Spare lanes keep threads busy where batches are light. Heavy ones wait for the device, and would only take
    // memory.
    constexpr std::size_t most_bytes_for_spare_lanes = std::size_t{512} << 20;

    // Batches that take the host so long show that the job needs a lane for every thread.
    constexpr std::int64_t host_bound_nanoseconds = 10'000'000;

    // What a batch that has grown may take: of memory over all its stages, and of the host's time.
    constexpr double cpu_batch_budget = 4 << 20;
    constexpr double device_batch_budget = 48 << 20;
    constexpr double longest_host_nanoseconds = 2e6;
    constexpr Index largest_grown_batch = 1 << 18;

    // Batches of more bytes leave fewer gaps between their commands. But a short job would have too few for its lanes.
    constexpr std::uint64_t batches_of_a_long_job = 128;
    struct Growth {
      std::size_t factor;
      std::size_t budget;
    };
    constexpr Growth cpu_growth{2, std::size_t{4} << 20};
    constexpr Growth device_growth{4, std::size_t{256} << 20};
  }  // namespace

  LanePool::LanePool(JobState& shared)
      : job_(shared),
        devices_(shared.execution.devices.size()),
        last_device_(devices_.size() - 1),
        most_lanes_(shared.execution.lanes),
        lane_limit_(first_lanes()),
        batch_limit_(shared.execution.batch) {
    for (std::size_t i = 0; i < devices_.size(); ++i) devices_[i].cpus = cpus_near(shared.execution.devices[i]);
  }

  int LanePool::first_lanes() const {
    return job_.execution.first_lanes > 0 ? std::min(job_.execution.first_lanes, most_lanes_) : most_lanes_;
  }

  void LanePool::restart() {
    SLUICE_ASSERT(taken_ == 0);
    for (auto const& lane : lanes_) lane->reset_counts();
    last_device_ = devices_.size() - 1;
    lane_limit_ = first_lanes();
    batch_limit_ = wanted_batch_ = job_.execution.batch;
    successes_ = 0;
    batches_ = 0;
    slow_batches_ = 0;
    byte_factor_ = 1;
    has_run_out_ = false;
  }

  LanePool::Slot LanePool::take() {
    std::optional<std::size_t> best;
    for (std::size_t step = 1; step <= devices_.size(); ++step) {
      auto const device = (last_device_ + step) % devices_.size();
      if (devices_[device].idle.empty() && slots_ == most_lanes_) continue;
      if (!best || devices_[device].taken < devices_[*best].taken) best = device;
    }
    SLUICE_ASSERT(best.has_value());
    last_device_ = best.value_or(0);
    auto& [idle, taken, cpus] = devices_[last_device_];
    ++taken;
    ++taken_;
    auto const thread = std::this_thread::get_id();
    auto chosen = idle.rbegin();
    if (job_.execution.devices.front().capabilities().is_host && batches_ >= batches_of_a_long_job) {
      chosen = std::find_if(idle.rbegin(), idle.rend(), [&](Slot const& slot) { return slot.thread == thread; });
      // The one that has been idle longest is the least likely to be missed.
      if (chosen == idle.rend() && slots_ == most_lanes_) --chosen;
    }
    if (chosen == idle.rend()) {
      ++slots_;
      return {nullptr, last_device_, thread};
    }
    auto* const lane = chosen->lane;
    idle.erase(std::prev(chosen.base()));
    return {lane, last_device_, thread};
  }

  void LanePool::give_back(Slot slot) {
    SLUICE_ASSERT(slot.lane == nullptr || std::ranges::count(devices_[slot.device].idle, slot.lane, &Slot::lane) == 0);
    devices_[slot.device].idle.push_back(slot);
    --devices_[slot.device].taken;
    --taken_;
  }

  Lane& LanePool::ensure_lane(Slot& slot) {
    if (!slot.lane) {
      slot.lane = lanes_.emplace_back(std::make_unique<Lane>(job_, slot.device, static_cast<int>(lanes_.size()))).get();
    }
    return *slot.lane;
  }

  void LanePool::halve_lanes() {
    lane_limit_ = std::max(1, taken_ / 2);
    has_run_out_ = true;
    successes_ = 0;
  }

  void LanePool::limit_batch(Index events) { batch_limit_ = std::min(batch_limit_, events); }

  bool LanePool::may_take_spare_lane() const {
    auto const& execution = job_.execution;
    return !has_run_out_ && slots_ == most_lanes_ && most_lanes_ < execution.lanes + execution.spare_lanes &&
           job_.memory.held_bytes() <
               std::min(most_bytes_for_spare_lanes, execution.memory_limit.value_or(SIZE_MAX) / 2);
  }

  void LanePool::note_cost(LaneProfile::Cost cost) {
    auto const& execution = job_.execution;
    if (has_run_out_) return;
    // A batch that has to pin memory is slow too, but not a whole round of them after the first.
    bool const is_slow = cost.host_nanoseconds > host_bound_nanoseconds && std::cmp_greater(batches_, slots_);
    slow_batches_ = is_slow ? slow_batches_ + 1 : 0;
    if (slow_batches_ >= first_lanes()) lane_limit_ = std::min(lane_limit_ + 1, most_lanes_);
    if (!execution.batch_may_grow) return;
    bool const on_cpu = execution.devices.front().capabilities().is_host;
    double const fitting =
        cost.events * (on_cpu ? cpu_batch_budget : device_batch_budget) / static_cast<double>(cost.bytes + 1);
    double const timely = cost.events * longest_host_nanoseconds / static_cast<double>(cost.host_nanoseconds + 1);
    if (auto const& growth = on_cpu ? cpu_growth : device_growth;
        execution.batch_bytes_may_grow && batches_ >= batches_of_a_long_job &&
        growth.factor * cost.bytes <= growth.budget && timely >= static_cast<double>(growth.factor) * cost.events) {
      byte_factor_ = growth.factor;
    }
    auto const in_steps = [&](double events) {
      return static_cast<Index>(
          std::bit_floor(static_cast<std::uint32_t>(std::clamp<double>(events, execution.batch, largest_grown_batch))));
    };
    // Slow to change, since each new size has the lanes take new memory.
    if (2 * fitting < wanted_batch_) {
      wanted_batch_ = in_steps(fitting);
    } else if (cost.events == wanted_batch_) {
      wanted_batch_ = std::max(wanted_batch_, in_steps(std::min({fitting, timely, 16.0 * cost.events})));
    }
    batch_limit_ = wanted_batch_;
  }

  void LanePool::note_success() {
    ++batches_;
    if (++successes_ < successes_per_step) return;
    successes_ = 0;
    if (batch_limit_ < wanted_batch_) {
      batch_limit_ = std::min(2 * batch_limit_, wanted_batch_);
    } else if (lane_limit_ < most_lanes_) {
      if (has_run_out_) ++lane_limit_;
    } else if (may_take_spare_lane()) {
      lane_limit_ = ++most_lanes_;
    }
  }
}  // namespace sluice::detail
