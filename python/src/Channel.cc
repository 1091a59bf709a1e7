#include "python/src/Channel.h"

#include <utility>

namespace sluice::python {
  namespace {
    using namespace std::chrono_literals;

    constexpr std::size_t most_bytes_in_flight = std::size_t{256} << 20;
    /// A batch waits for more events while they keep coming at least this often, up to a limit.
    constexpr auto pause = 200us;
    constexpr int most_pauses = 50;
  }  // namespace

  bool Channel::has_room_locked() const {
    if (source_has_room_) return !is_over_ && source_has_room_();
    return !is_over_ && in_flight_.size() < most_in_flight_ &&
           (bytes_in_flight_ < most_bytes_in_flight || in_flight_.size() < 2);
  }

  bool Channel::has_room() const {
    Lock const lock(mutex_);
    return has_room_locked();
  }

  void Channel::feed(FedEvent event) {
    Lock const lock(mutex_);
    bytes_in_flight_ += in_flight_.emplace_back(event.bytes);
    waiting_.push_back(std::move(event));
    if (waiting_.size() == 1) for_job_.notify_all();
  }

  void Channel::end_input(bool has_failed) {
    Lock const lock(mutex_);
    input_has_ended_ = true;
    input_has_failed_ = has_failed;
    for_job_.notify_all();
  }

  Channel::Delivery Channel::take(std::chrono::milliseconds patience, bool feeds) {
    Lock lock(mutex_);
    if (std::exchange(is_handling_, false)) for_job_.notify_all();
    for_python_.wait_for(lock, patience, [&] {
      return !results_.empty() || !skipped_.empty() || is_over_ || (feeds && has_room_locked());
    });
    Delivery delivery{.skipped = std::exchange(skipped_, {}), .has_room = has_room_locked(), .progress = progress_};
    is_handling_ = !delivery.skipped.empty();
    if (!results_.empty()) {
      delivery.results = std::move(results_.front());
      results_.pop_front();
      is_handling_ = true;
      for_job_.notify_all();
    } else if (is_over_ && delivery.skipped.empty()) {
      if (error_) std::rethrow_exception(error_);
      delivery.is_over = true;
    }
    return delivery;
  }

  void Channel::cancel() {
    Lock const lock(mutex_);
    is_cancelled_ = true;
    for_job_.notify_all();
  }

  void Channel::throw_if_cancelled() const {
    if (is_cancelled_) throw Error("{}", cancelled);
  }

  void Channel::start(std::size_t most_events_in_flight) {
    Lock const lock(mutex_);
    most_in_flight_ = most_events_in_flight;
    for_python_.notify_all();
  }

  std::optional<std::vector<FedEvent>> Channel::claim(ClaimLimits limits) {
    Lock lock(mutex_);
    auto const has_ended = [&] { return input_has_ended_ || is_cancelled_; };
    if (limits.may_block) for_job_.wait(lock, [&] { return !waiting_.empty() || has_ended(); });
    std::vector<FedEvent> events;
    std::size_t bytes = 0;
    auto const is_full = [&] {
      if (events.empty()) return false;
      auto const& next = waiting_.empty() ? events.back() : waiting_.front();
      return std::ssize(events) == limits.events || bytes + next.bytes > limits.bytes ||
             !next.gathered != !events.back().gathered;
    };
    for (int pauses = 0; !is_full();) {
      if (waiting_.empty()) {
        if (pauses++ < most_pauses && has_room_locked()) for_job_.wait_for(lock, pause, has_ended);
        if (waiting_.empty() || is_full()) break;
      }
      bytes += waiting_.front().bytes;
      events.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
    }
    bool const is_at_end = events.empty() && input_has_ended_;
    bool const stops = is_cancelled_ || (is_at_end && input_has_failed_);
    lock.unlock();
    if (stops) throw Error("{}", cancelled);
    return is_at_end ? std::nullopt : std::optional(std::move(events));
  }

  void Channel::deliver(Results results, std::size_t most_waiting) {
    Lock lock(mutex_);
    for_job_.wait(lock, [&] { return results_.size() < most_waiting || is_cancelled_; });
    throw_if_cancelled();
    results_.push_back(std::move(results));
    for_python_.notify_all();
  }

  void Channel::wake_python() {
    Lock const lock(mutex_);
    for_python_.notify_all();
  }

  void Channel::note_skipped(std::string const& failure) {
    Lock const lock(mutex_);
    skipped_.push_back(failure);
    for_python_.notify_all();
  }

  void Channel::note_progress(detail::Progress const& progress) {
    Lock const lock(mutex_);
    throw_if_cancelled();
    progress_ = progress;
    if (in_flight_.empty()) return;
    for (; done_ < progress.events && !in_flight_.empty(); ++done_) {
      bytes_in_flight_ -= in_flight_.front();
      in_flight_.pop_front();
    }
    for_python_.notify_all();
  }

  void Channel::wait_until_handled() {
    Lock lock(mutex_);
    for_job_.wait(lock, [&] { return (results_.empty() && skipped_.empty() && !is_handling_) || is_cancelled_; });
    throw_if_cancelled();
    if (input_has_failed_) throw Error("{}", cancelled);
  }

  void Channel::finish(std::exception_ptr error) {
    Lock const lock(mutex_);
    error_ = std::move(error);
    is_over_ = true;
    for_python_.notify_all();
  }
}  // namespace sluice::python
