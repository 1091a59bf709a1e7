// Usage: flat_chain cpu|cuda THREADS. Prints JSON with the best rate of a sweep over batch sizes.
#include <chrono>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

#include "benchmarks/flat_chain/Chain.h"
#include "plugins/Chain/src/CheckSamples.h"

namespace flat_chain {
  namespace {
    using Clock = std::chrono::steady_clock;
    constexpr std::size_t stored_events = std::size_t{1} << 20;
    constexpr std::size_t most_rows = 8;

#ifdef __x86_64__
    [[gnu::target_clones("avx2", "default")]]
#endif
    void add_one(float const* __restrict in, float* __restrict out, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) out[i] = in[i] + 1;
    }

    class CpuLane final : public Lane {
     public:
      CpuLane(Ring const& ring, std::size_t most_samples) : ring_(ring), memory_(2 * most_samples + 2 * line) {
        columns_[0] = memory_.data() + (line - reinterpret_cast<std::uintptr_t>(memory_.data()) / sizeof(float) % line);
        columns_[1] = columns_[0] + most_samples + line;
      }

      void submit(std::size_t first, std::size_t count) override {
        add_one(&ring_.values[first], columns_[1], count);
        for (int step = 1; step < steps; ++step) add_one(columns_[step % 2], columns_[(step + 1) % 2], count);
      }

      float const* finish() override { return columns_[steps % 2]; }

     private:
      static constexpr std::size_t line = 16;

      Ring const& ring_;
      std::vector<float> memory_;
      float* columns_[2] = {};
    };

    struct Slot {
      std::unique_ptr<Lane> lane;
      std::size_t event;
    };

    /// Returns how many batches have ended between `start` and `end`.
    std::size_t count_batches(Ring const& ring, std::span<Slot> slots, std::size_t batch, Clock::time_point start,
                              Clock::time_point end) {
      auto const submit = [&](Slot const& slot) {
        slot.lane->submit(ring.offsets[slot.event], ring.offsets[slot.event + batch] - ring.offsets[slot.event]);
      };
      std::size_t batches = 0;
      for (auto const& slot : slots) submit(slot);
      for (auto now = Clock::now(); now < end;) {
        for (auto& slot : slots) {
          auto const offsets = std::span(ring.offsets).subspan(slot.event, batch + 1);
          if (!sluice::are_right(slot.lane->finish(), offsets, static_cast<int>(slot.event % sluice::ring_events),
                                 steps)) {
            throw std::runtime_error("a batch came back wrong");
          }
          now = Clock::now();
          batches += start <= now && now < end ? 1 : 0;
          slot.event = (slot.event + batch) % stored_events;
          submit(slot);
        }
      }
      for (auto const& slot : slots) slot.lane->finish();
      return batches;
    }

    double events_per_second(Ring const& ring, bool on_cuda, std::size_t threads, std::size_t batch) {
      constexpr std::chrono::milliseconds time{200};
      std::size_t const lanes_per_thread = on_cuda ? 2 : 1;
      std::vector<Slot> slots(threads * lanes_per_thread);
      for (std::size_t i = 0; i < slots.size(); ++i) {
#ifdef WITH_CUDA
        if (on_cuda) slots[i].lane = make_cuda_lane(ring, batch * most_rows);
#endif
        if (!slots[i].lane) slots[i].lane = std::make_unique<CpuLane>(ring, batch * most_rows);
        slots[i].event = i * batch % stored_events;
      }
      auto const start = Clock::now() + time / 4;
      std::vector<std::future<std::size_t>> counts(threads);
      for (std::size_t i = 0; i < threads; ++i) {
        counts[i] =
            std::async(std::launch::async, count_batches, std::cref(ring),
                       std::span(slots).subspan(i * lanes_per_thread, lanes_per_thread), batch, start, start + time);
      }
      std::size_t batches = 0;
      for (auto& count : counts) batches += count.get();
      return static_cast<double>(batches * batch) / std::chrono::duration<double>(time).count();
    }
  }  // namespace

  Ring::Ring() {
    std::minstd_rand sizes;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the sizes of the source's events
    for (std::size_t event = 0; event < stored_events; ++event) {
      auto const place = static_cast<std::int32_t>(event % sluice::ring_events);
      auto const size = event < sluice::ring_events ? static_cast<std::int32_t>(1 + sizes() % most_rows)
                                                    : offsets[place + 1] - offsets[place];
      for (std::int32_t i = 0; i < size; ++i) values.push_back(static_cast<float>(place + i));
      offsets.push_back(offsets.back() + size);
    }
  }
}  // namespace flat_chain

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error("usage: flat_chain cpu|cuda THREADS");
  bool const on_cuda = std::string(arguments[1]) == "cuda";
  flat_chain::Ring ring;
  nlohmann::json best{{"events_per_second", 0}};
#ifdef WITH_CUDA
  if (on_cuda) best["upload_bytes_per_second"] = flat_chain::prepare_cuda(ring);
#else
  if (on_cuda) throw std::runtime_error("it was built without CUDA");
#endif
  auto const most_threads = std::stoul(arguments[2]);
  // A device's threads spin while they wait, so fewer may do better.
  for (auto threads = most_threads; threads > (on_cuda ? most_threads / 4 : most_threads - 1); threads /= 2) {
    for (std::size_t batch = on_cuda ? 1 << 16 : 1 << 9; batch <= (on_cuda ? 1 << 18 : 1 << 14); batch *= 2) {
      auto const rate = flat_chain::events_per_second(ring, on_cuda, threads, batch);
      if (rate > best["events_per_second"])
        best.update({{"events_per_second", rate}, {"threads", threads}, {"batch", batch}});
    }
  }
  std::cout << best.dump() << '\n';
} catch (std::exception const& error) {
  std::cerr << "flat_chain: " << error.what() << '\n';
  return 1;
}
