#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "python/src/Results.h"

namespace sluice::python {
  struct FedEvent {
    std::vector<Product> products = {};
    std::shared_ptr<std::byte> gathered = nullptr;  ///< In place of those: the columns that `PythonSource` lists.
    Index rows = 0;
    std::optional<std::uint64_t> number = std::nullopt;
    std::optional<std::uint64_t> run = std::nullopt;
    std::size_t bytes = 0;
  };

  /// What passes between a job's threads and the Python thread that feeds it and takes its results. Both directions
  /// are bounded. Nothing that could need the GIL happens under its lock.
  class Channel {
   public:
    static constexpr char const* cancelled = "the job was cancelled";

    struct Delivery {
      std::optional<Results> results = std::nullopt;
      std::vector<std::string> skipped = {};
      bool is_over = false;
      bool has_room = false;
      detail::Progress progress = {};
    };

    // For Python:

    /// For a source that queues its input itself.
    void ask_for_room(std::function<bool()> has_room) { source_has_room_ = std::move(has_room); }
    bool has_room() const;
    void feed(FedEvent event);
    void end_input(bool has_failed);
    /// Waits for something to deliver, and with `feeds` for room too. A call says that earlier results were handled.
    /// Throws what the job threw, after its results.
    Delivery take(std::chrono::milliseconds patience, bool feeds);
    void cancel();

    // For the job. Those that wait throw when it is cancelled.

    void start(std::size_t most_events_in_flight);
    /// None at the end of the input.
    std::optional<std::vector<FedEvent>> claim(ClaimLimits limits);
    void deliver(Results results, std::size_t most_waiting);
    void wake_python();
    void note_skipped(std::string const& failure);
    void note_progress(detail::Progress const& progress);
    /// So that no writer puts its file in place before Python's input and consumers have succeeded.
    void wait_until_handled();
    void finish(std::exception_ptr error);

   private:
    using Lock = std::unique_lock<std::mutex>;

    bool has_room_locked() const;
    void throw_if_cancelled() const;

    mutable std::mutex mutex_;
    std::condition_variable for_job_;
    std::condition_variable for_python_;
    std::deque<FedEvent> waiting_;
    std::deque<std::size_t> in_flight_;  ///< The bytes of each event that was fed and is not done.
    std::size_t bytes_in_flight_ = 0;
    std::size_t most_in_flight_ = 1;
    std::uint64_t done_ = 0;
    std::function<bool()> source_has_room_;
    detail::Progress progress_ = {};
    std::deque<Results> results_;
    std::vector<std::string> skipped_;
    std::exception_ptr error_;
    bool input_has_ended_ = false;
    bool input_has_failed_ = false;
    bool is_handling_ = false;
    bool is_cancelled_ = false;
    bool is_over_ = false;
  };
}  // namespace sluice::python
