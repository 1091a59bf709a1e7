#include "HeterogeneousCore/Framework/src/runtime/EventLoop.h"

#include <algorithm>
#include <thread>

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  namespace {
    // Sleeping adds its length to a batch's latency, so it starts only when the device is plainly busy for long.
    constexpr int polls_before_sleeping = 500;
    constexpr std::chrono::microseconds poll_sleep{20};

    thread_local bool is_worker = false;

    template <class Action>
    std::exception_ptr attempt(Action action) {
      try {
        action();
        return nullptr;
      } catch (...) {
        return std::current_exception();
      }
    }
  }  // namespace

  EventLoop::EventLoop(JobState& shared, LanePool& lanes)
      : job_(shared),
        execution_(shared.execution),
        source_(static_cast<Source&>(*shared.schedule.stages.front().module->object)),
        lanes_(lanes) {}

  void EventLoop::run() {
    {
      Lock const lock(mutex_);
      workers_ = 1;
    }
    // A module of another job may be what runs this one.
    bool const was_worker = std::exchange(is_worker, false);
    auto const error = attempt([&] { worker_group_.run_and_wait(); });
    is_worker = was_worker;
    if (error) std::rethrow_exception(error);
    Lock const lock(mutex_);
    SLUICE_ASSERT(in_flight_.empty() && workers_ == 0 && at_work_ == 0);
    if (batch_error_) std::rethrow_exception(batch_error_);
    // A signal often ends the writer of an input pipe too, and the cut input is then not the news.
    if (source_error_ && !interrupted()) std::rethrow_exception(source_error_);
  }

  void EventLoop::fill_in(Report& report) const {
    report.events = meter_.events();
    report.seconds = meter_.seconds();
    report.warm_events_per_second = meter_.warm_rate(lanes_.lanes().size());
    report.execution.lanes = lanes_.most_lanes();
    report.execution.batch = lanes_.wanted_batch();
    report.restarts_for_memory = recoveries_;
    report.events_by_device.resize(execution_.devices.size());
    for (auto const& lane : lanes_.lanes()) lane->fill_in(report);
  }

  bool EventLoop::can_claim() const {
    return !starved_ && !claiming_ && !claims_ended_ && !source_is_quiet_ && lanes_.has_room() &&
           claimed_ != execution_.events && !interrupted();
  }

  void EventLoop::work() {
    // A thread that waits inside a module may be handed this task, and must not leave its own batch stalled under it.
    // Nothing is lost: that thread looks for work again when its module is done.
    bool const nested = std::exchange(is_worker, true);
    if (!nested) make_current(execution_.devices.front());
    RelaxedCapture const relaxed(execution_.devices.front().backend());
    ThreadBinding binding;
    Lock lock(mutex_);
    while (!nested) {
      if (can_commit()) {
        commit(lock);
      } else if (can_advance()) {
        auto& turn = *ready_.front();
        ready_.pop_front();
        advance(lock, turn, binding);
      } else if (can_claim()) {
        if (auto* const turn = claim(lock)) advance(lock, *turn, binding);
      } else if (can_poll()) {
        poll(lock);
      } else if (starved_ && at_work_ == 0) {
        recover(lock);
      } else {
        break;
      }
    }
    --workers_;
    is_worker = nested;
  }

  template <class Action>
  void EventLoop::unlocked(Lock& lock, Action action) {
    bool const spawns = workers_ < execution_.threads && !has_only_one_batch() &&
                        (can_commit() || can_advance() || can_claim() || can_poll());
    if (spawns) ++workers_;
    ++at_work_;
    lock.unlock();
    if (spawns) worker_group_.spawn();
    action();
    lock.lock();
    --at_work_;
  }

  std::unique_ptr<Claim> EventLoop::ask_source(ClaimLimits limits) {
    return in_module(*job_.schedule.stages.front().module, [&] {
      auto claimed = source_.claim(limits);
      if (claimed && (claimed->events() < 0 || claimed->events() > limits.events)) {
        throw Error("it claimed {} events, but the limit is {}", claimed->events(), limits.events);
      }
      return claimed;
    });
  }

  EventLoop::InFlight* EventLoop::claim(Lock& lock) {
    claiming_ = true;
    auto slot = lanes_.take();
    auto const first = claimed_;
    auto const number = batches_;
    auto const left = execution_.events.value_or(UINT64_MAX) - first;
    ClaimLimits const limits{static_cast<Index>(std::min<std::uint64_t>(lanes_.batch_limit(), left)),
                             lanes_.byte_limit(), in_flight_.empty(), execution_.events.value_or(UINT64_MAX)};
    std::optional<Index> events;
    std::optional<double> fraction;
    std::exception_ptr error;
    unlocked(lock, [&] {
      error = attempt([&] {
        auto const began = job_.nanoseconds();
        auto claimed = ask_source(limits);
        if (!claimed) return;
        fraction = source_.progress();
        Index const count = claimed->events();
        auto& lane = lanes_.ensure_lane(slot);
        if (count > 0) lane.start({std::move(claimed), number, first, began});
        events = count;
      });
    });
    claiming_ = false;
    if (!events) {
      claims_ended_ = true;
      source_error_ = error;
      lanes_.give_back(slot);
      return nullptr;
    }
    if (*events == 0) {
      source_is_quiet_ = !in_flight_.empty();
      lanes_.give_back(slot);
      return nullptr;
    }
    ++batches_;
    claimed_ += *events;
    fraction_ = fraction;
    return &in_flight_.emplace_back(InFlight{slot});
  }

  void EventLoop::advance(Lock& lock, InFlight& turn, ThreadBinding& binding) {
    auto outcome = Lane::Outcome::waits;
    bool const binds = !has_only_one_batch();
    unlocked(lock, [&] {
      if (binds) binding.move_to(lanes_.cpus_near_device(turn.device));
      outcome = turn.lane->advance();
    });
    if (outcome == Lane::Outcome::waits) return waiting_.push_back(&turn);
    starved_ |= outcome == Lane::Outcome::starved;
    turn.ended = outcome == Lane::Outcome::ended;
    if (!first_device_fault_) first_device_fault_ = turn.lane->device_fault();
  }

  void EventLoop::poll(Lock& lock) {
    polling_ = true;
    polled_.swap(waiting_);
    auto still_waiting = polled_.begin();
    unlocked(lock, [&] {
      for (auto turn = polled_.begin(); turn != polled_.end(); ++turn) {
        if ((*turn)->lane->poll()) std::rotate(still_waiting++, turn, turn + 1);
      }
      fruitless_polls_ = still_waiting == polled_.begin() ? std::min(fruitless_polls_ + 1, polls_before_sleeping) : 0;
      if (fruitless_polls_ == polls_before_sleeping) {
        std::this_thread::sleep_for(poll_sleep);
      } else if (fruitless_polls_ > 0) {
        std::this_thread::yield();
      }
    });
    ready_.insert(ready_.end(), polled_.begin(), still_waiting);
    waiting_.insert(waiting_.begin(), still_waiting, polled_.end());
    polled_.clear();
    polling_ = false;
  }

  // Which lane ran out says little about whose fault it is. So all give their memory back, and their batches run one by
  // one; an event then fails only if it does not fit the device by itself.
  void EventLoop::recover(Lock& lock) {
    ++recoveries_;
    lanes_.halve_lanes();
    ready_.clear();
    waiting_.clear();
    unlocked(lock, [&] {
      for (auto const& lane : lanes_.lanes()) lane->evict();
      job_.evict();
    });
    while (!in_flight_.empty()) {
      auto& lane = *in_flight_.front().lane;
      if (!batch_error_) {
        unlocked(lock, [&] {
          lane.run_alone();
          while (lane.advance() == Lane::Outcome::waits) {
            while (!lane.poll()) std::this_thread::yield();
          }
          lane.evict();
          job_.evict();
        });
        if (lane.attempt_size() < lane.events()) lanes_.limit_batch(lane.attempt_size());
        if (!first_device_fault_) first_device_fault_ = lane.device_fault();
      }
      commit(lock);
    }
    starved_ = false;
  }

  void EventLoop::commit(Lock& lock) {
    SLUICE_ASSERT(!committing_ && in_flight_.front().lane->batch_number() == batches_ - in_flight_.size());
    committing_ = true;
    auto const turn = in_flight_.front();
    if (!batch_error_) {
      auto const fraction = fraction_;
      // The lane that met a fault first knows most about it; the others only found the device dead.
      auto const fault = turn.lane->device_fault() ? first_device_fault_ : std::nullopt;
      std::exception_ptr error;
      unlocked(lock, [&] {
        error = attempt([&] {
          if (fault) throw DeviceError("{}", *fault);
          turn.lane->commit();
          meter_.add(turn.lane->events());
          if (job_.observer.on_progress) job_.observer.on_progress({meter_.events(), meter_.seconds(), fraction});
        });
      });
      batch_error_ = error;
      if (error) claims_ended_ = true;
    }
    job_.pass_sequencers(turn.lane->batch_number());
    in_flight_.pop_front();
    lanes_.give_back(turn);
    if (auto* const sharers = job_.memory.sharers()) sharers->note_progress();
    lanes_.note_success();
    if (auto const cost = turn.lane->cost()) lanes_.note_cost(*cost);
    committing_ = false;
    source_is_quiet_ = false;
  }
}  // namespace sluice::detail
