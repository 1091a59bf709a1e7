#include "Measurement.h"

#include <future>
#include <span>
#include <vector>

namespace baselines {
  namespace {
    using Clock = std::chrono::steady_clock;

    constexpr std::chrono::milliseconds warm_up_time{25};

    // Keeps every lane busy, and returns the number of batches that finish between `start` and `end`.
    std::size_t count_batches(std::span<Lane> lanes, Clock::time_point start, Clock::time_point end) {
      for (Lane& lane : lanes) {
        lane.submit();
      }
      std::size_t batches = 0;
      while (Clock::now() < end) {
        for (Lane& lane : lanes) {
          lane.finish();
          auto const now = Clock::now();
          batches += start <= now && now < end ? 1 : 0;
          lane.submit();
        }
      }
      for (Lane& lane : lanes) {
        lane.finish();
      }
      return batches;
    }
  }  // namespace

  double measure_events_per_second(float const* ring, Setting const& setting, std::chrono::milliseconds time) {
    std::size_t const lane_count = setting.threads * setting.streams_per_thread;
    std::vector<Lane> lanes;
    lanes.reserve(lane_count);
    for (std::size_t index = 0; index < lane_count; ++index) {
      // A first batch pays for loading the kernel and uploading the graph.
      Lane& lane = lanes.emplace_back(ring, index, setting.batch, setting.graphed);
      lane.submit();
      lane.finish();
    }

    auto const start = Clock::now() + warm_up_time;
    std::vector<std::future<std::size_t>> counts;
    counts.reserve(setting.threads);
    for (std::size_t first = 0; first < lane_count; first += setting.streams_per_thread) {
      auto const own_lanes = std::span(lanes).subspan(first, setting.streams_per_thread);
      counts.push_back(std::async(std::launch::async, count_batches, own_lanes, start, start + time));
    }
    std::size_t batches = 0;
    for (auto& count : counts) {
      batches += count.get();
    }
    return static_cast<double>(batches * setting.batch) / std::chrono::duration<double>(time).count();
  }
}  // namespace baselines
