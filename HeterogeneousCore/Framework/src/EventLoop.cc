#include "HeterogeneousCore/Framework/src/EventLoop.h"

#include <algorithm>
#include <thread>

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

  EventLoop::EventLoop(Schedule const& schedule, Execution const& execution, JobInfo const& job,
                       JobObserver const& observer)
      : schedule_(schedule),
        execution_(execution),
        job_(job),
        observer_(observer),
        source_(dynamic_cast<Source&>(*schedule.stages.front().module->object)) {
    for (auto const device : execution.devices) cpus_near_device_.push_back(cpus_near(device));
  }

  void EventLoop::run() {
    {
      Lock const lock(mutex_);
      workers_ = 1;
    }
    crew_.run_and_wait();
    Lock const lock(mutex_);
    if (batch_error_) std::rethrow_exception(batch_error_);
    if (source_error_) std::rethrow_exception(source_error_);
  }

  void EventLoop::fill_in(Report& report) const {
    report.events = meter_.events();
    report.seconds = meter_.seconds();
    report.warm_events_per_second = meter_.warm_rate(lanes_.size());
    for (auto const& lane : lanes_) {
      report.counts += lane->counts();
      report.peak_device_bytes += lane->peak_bytes(MemoryKind::device);
      report.peak_pinned_bytes += lane->peak_bytes(MemoryKind::pinned);
    }
  }

  bool EventLoop::can_claim() const {
    return !claiming_ && !claims_ended_ && !source_is_quiet_ && std::ssize(turns_) < execution_.lanes &&
           claimed_ != execution_.events && !interrupted();
  }

  void EventLoop::work() {
    // A thread that waits inside a module may be handed this task, and must not leave its own batch stalled under it.
    // Nothing is lost: that thread looks for work again when its module is done.
    bool const nested = std::exchange(is_worker, true);
    if (!nested) make_current(execution_.devices.front());
    ThreadBinding binding;
    Lock lock(mutex_);
    while (!nested) {
      if (can_commit()) {
        commit(lock);
      } else if (!ready_.empty()) {
        auto& turn = *ready_.front();
        ready_.pop_front();
        advance(lock, turn, binding);
      } else if (can_claim()) {
        if (auto* const turn = claim(lock)) advance(lock, *turn, binding);
      } else if (can_poll()) {
        poll(lock);
      } else {
        break;
      }
    }
    --workers_;
    is_worker = nested;
  }

  template <class Action>
  void EventLoop::unlocked(Lock& lock, Action action) {
    bool const recruits =
        workers_ < execution_.threads && (can_commit() || !ready_.empty() || can_claim() || can_poll());
    if (recruits) ++workers_;
    lock.unlock();
    if (recruits) crew_.recruit();
    action();
    lock.lock();
  }

  std::unique_ptr<Claim> EventLoop::ask_source(ClaimLimits limits) {
    return in_module(*schedule_.stages.front().module, [&] {
      auto claimed = source_.claim(limits);
      if (claimed && (claimed->events() < 0 || claimed->events() > limits.events)) {
        throw Error("it claimed {} events, but the limit is {}", claimed->events(), limits.events);
      }
      return claimed;
    });
  }

  EventLoop::Turn* EventLoop::claim(Lock& lock) {
    claiming_ = true;
    if (idle_.empty()) idle_.push_back({nullptr, lanes_.size() % execution_.devices.size()});
    auto turn = idle_.back();
    idle_.pop_back();
    auto const first = claimed_;
    auto const left = execution_.events.value_or(UINT64_MAX) - first;
    ClaimLimits const limits{static_cast<Index>(std::min<std::uint64_t>(execution_.batch, left)),
                             execution_.batch_bytes, turns_.empty()};
    std::optional<Index> events;
    std::optional<double> fraction;
    std::exception_ptr error;
    unlocked(lock, [&] {
      error = attempt([&] {
        auto claimed = ask_source(limits);
        if (!claimed) return;
        fraction = source_.progress();
        Index const count = claimed->events();
        if (!turn.lane) {
          turn.lane =
              lanes_.emplace_back(std::make_unique<Lane>(schedule_, job_.inputs, execution_.devices[turn.device]))
                  .get();
        }
        if (count > 0) turn.lane->start(std::move(claimed), first);
        events = count;
      });
    });
    claiming_ = false;
    if (!events) {
      claims_ended_ = true;
      source_error_ = error;
      return nullptr;
    }
    if (*events == 0) {
      source_is_quiet_ = !turns_.empty();
      idle_.push_back(turn);
      return nullptr;
    }
    claimed_ += *events;
    fraction_ = fraction;
    return &turns_.emplace_back(Turn{turn.lane, turn.device});
  }

  void EventLoop::advance(Lock& lock, Turn& turn, ThreadBinding& binding) {
    bool ended = false;
    unlocked(lock, [&] {
      binding.move_to(cpus_near_device_[turn.device]);
      ended = turn.lane->advance();
    });
    turn.ended = ended;
    if (!ended) return waiting_.push_back(&turn);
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

  void EventLoop::commit(Lock& lock) {
    committing_ = true;
    auto const turn = turns_.front();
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
          if (observer_.on_progress) observer_.on_progress({meter_.events(), meter_.seconds(), fraction});
        });
      });
      batch_error_ = error;
      if (error) claims_ended_ = true;
    }
    turns_.pop_front();
    idle_.push_back(turn);
    committing_ = false;
    source_is_quiet_ = false;
  }
}  // namespace sluice::detail
