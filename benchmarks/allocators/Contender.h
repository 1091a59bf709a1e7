#pragma once

#include <algorithm>
#include <barrier>
#include <chrono>
#include <functional>
#include <future>
#include <utility>

#include "HeterogeneousCore/Device/interface/Stream.h"
#include "benchmarks/allocators/Trace.h"

// An `Allocator` is made from the device, and has `held_bytes()` and `for_stream(stream)`. That gives one thread's way
// to it, with `allocate(bytes)` and `deallocate(data, bytes)`. Each is called directly, through no common wrapper.

namespace allocators {
  using Clock = std::chrono::steady_clock;

  struct Contender {
    std::string name;
    /// Of all threads together, each with a stream and a copy of the trace.
    std::function<double(Trace const&, int threads)> pairs_per_second;
    /// The most that it holds during one pass from an empty start, over the most that is live.
    std::function<double(Trace const&)> held_over_live;
  };

  template <class Way>
  class Player {
   public:
    Player(Way way, Trace const& trace) : way_(std::move(way)), trace_(trace), blocks_(trace.slots) {}

    ~Player() {
      for (; next_ < trace_.steps.size(); ++next_) {
        if (auto const& step = trace_.steps[next_]; step.frees && blocks_[step.slot]) free(step);
      }
    }

    void step() {
      play(trace_.steps[next_]);
      if (++next_ == trace_.steps.size()) next_ = 0;
    }

    /// Returns the steps that it took.
    std::size_t run(Clock::time_point until, std::size_t most_steps = SIZE_MAX) {
      std::size_t steps = 0;
      while (steps < most_steps && Clock::now() < until) {
        // Few at first for the slow, and then enough that the clock costs nothing.
        for (auto const end = steps + std::clamp<std::size_t>(steps / 16, 2, 4096); steps < end; ++steps) step();
      }
      return steps;
    }

   private:
    void free(Trace::Step const& step) { way_.deallocate(std::exchange(blocks_[step.slot], nullptr), step.bytes); }

    void play(Trace::Step const& step) {
      if (step.frees) return free(step);
      blocks_[step.slot] = way_.allocate(step.bytes);
    }

    Way way_;
    Trace const& trace_;
    std::vector<void*> blocks_;
    std::size_t next_ = 0;
  };

  /// Sluice skips some work for a stream that it knows to be idle, which a real program's seldom is.
  inline sluice::Stream busy_stream(sluice::Device device) {
    sluice::Stream stream(device);
    stream.cuda_handle();
    return stream;
  }

  template <class Allocator>
  double pairs_per_second(sluice::Device device, Trace const& trace, int threads) {
    constexpr std::chrono::milliseconds longest_warm_up{Allocator::keeps_memory ? 2000 : 20};
    constexpr std::chrono::milliseconds timed{150};
    Allocator allocator(device);
    std::barrier together(threads);
    auto const work = [&] {
      try {
        sluice::DeviceGuard const guard(device);
        Player player(allocator.for_stream(busy_stream(device)), trace);
        player.run(Clock::now() + longest_warm_up, 2 * trace.steps.size());
        together.arrive_and_wait();
        auto const start = Clock::now();
        auto const steps = static_cast<double>(player.run(start + timed));
        auto const rate = steps / 2 / std::chrono::duration<double>(Clock::now() - start).count();
        together.arrive_and_wait();
        return rate;
      } catch (...) {
        together.arrive_and_drop();
        throw;
      }
    };
    std::vector<std::future<double>> rates(threads);
    for (auto& rate : rates) rate = std::async(std::launch::async, work);
    double total = 0;
    for (auto& rate : rates) total += rate.get();
    return total;
  }

  template <class Allocator>
  double held_over_live(sluice::Device device, Trace const& trace) {
    auto const stream = busy_stream(device);
    Allocator allocator(device);
    Player player(allocator.for_stream(stream), trace);
    std::size_t held = 0;
    for (std::size_t step = 0; step < trace.steps.size(); ++step) {
      player.step();
      if (step % 64 == 0 || step == trace.peak_step) held = std::max(held, allocator.held_bytes());
    }
    return static_cast<double>(held) / static_cast<double>(trace.peak_live_bytes);
  }

  template <class Allocator>
  Contender contender(std::string name, sluice::Device device) {
    return {std::move(name), std::bind_front(pairs_per_second<Allocator>, device),
            std::bind_front(held_over_live<Allocator>, device)};
  }

  std::vector<Contender> sluice_contenders(sluice::Device device);
  std::vector<Contender> cuda_contenders(sluice::Device device);
  /// It first checks that RMM and Sluice can each use the other's pool.
  Contender rmm_contender(sluice::Device device);
}  // namespace allocators
