#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "python/src/Products.h"

namespace sluice::python {
  struct FedEvent {
    std::vector<Product> products;
    std::optional<std::uint64_t> number;
    std::optional<std::uint64_t> run;
    std::size_t bytes = 0;
  };

  struct Result {
    EventId id;
    std::vector<std::optional<Product>> products;
  };

  /// What passes between a job's threads and the Python thread that feeds it and takes its results. Both directions
  /// are bounded. Nothing that could need the GIL happens under its lock.
  class Channel {
   public:
    static constexpr char const* cancelled = "the job was cancelled";

    struct Delivery {
      std::vector<Result> results;  ///< Of one batch, or a part of one.
      std::vector<std::string> skipped;
      bool is_over = false;
    };

    // For Python:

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
    void deliver(std::vector<Result> results);
    void note_skipped(std::string const& failure);
    void note_done(std::uint64_t events);
    /// So that no writer puts its file in place before Python's consumers have succeeded.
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
    std::deque<std::vector<Result>> results_;
    std::vector<std::string> skipped_;
    std::exception_ptr error_;
    bool input_has_ended_ = false;
    bool input_has_failed_ = false;
    bool is_handling_ = false;
    bool is_cancelled_ = false;
    bool is_over_ = false;
  };
}  // namespace sluice::python
