#pragma once

#include <chrono>
#include <cstdint>

namespace sluice::detail {
  /// Times a job, and finds its rate after warm-up without knowing its length in advance.
  class RateMeter {
   public:
    void add(std::uint64_t events) {
      now_ = {now_.events + events, now_.batches + 1, seconds()};
      if (now_.events < 2 * newer_.events) return;
      older_ = newer_;
      newer_ = now_;
    }

    std::uint64_t events() const { return now_.events; }
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    /// Over the last half to three quarters of the events. Lanes end in waves, so unless each has had several batches
    /// in that time, it is over all events.
    double warm_rate(std::uint64_t lanes) const {
      constexpr std::uint64_t fewest_rounds = 8;
      auto const from = now_.batches - older_.batches >= fewest_rounds * lanes ? older_ : Mark{};
      return now_.events == 0 ? 0 : static_cast<double>(now_.events - from.events) / (now_.seconds - from.seconds);
    }

   private:
    using Clock = std::chrono::steady_clock;

    struct Mark {
      std::uint64_t events = 0;
      std::uint64_t batches = 0;
      double seconds = 0;
    };

    Clock::time_point start_ = Clock::now();
    Mark older_;  ///< Marks are set each time that the count has doubled.
    Mark newer_;
    Mark now_;
  };
}  // namespace sluice::detail
