// The chain written by hand in three ways, each timed at the best of a sweep of its settings. Prints JSON.

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>
#include <vector>

#include "Measurement.h"
#include "Workload.h"

namespace baselines {
  namespace {
    constexpr std::chrono::milliseconds trial_time{75};
    constexpr std::chrono::milliseconds final_time{300};
    constexpr std::size_t finalists = 2;

    using Counts = std::initializer_list<std::size_t>;

    struct Result {
      Setting setting;
      double events_per_second = 0;
    };

    std::vector<Setting> combinations(Counts thread_counts, Counts stream_counts, Counts batches,
                                      std::initializer_list<Graphed> graph_kinds) {
      std::vector<Setting> settings;
      for (auto const threads : thread_counts) {
        if (threads > std::max(std::thread::hardware_concurrency(), 2U)) {
          continue;
        }
        for (auto const streams : stream_counts) {
          for (auto const batch : batches) {
            for (auto const graphed : graph_kinds) {
              settings.push_back({threads, streams, batch, graphed});
            }
          }
        }
      }
      return settings;
    }

    nlohmann::json describe(Result const& result) {
      return {{"threads", result.setting.threads},
              {"streams_per_thread", result.setting.streams_per_thread},
              {"batch", result.setting.batch},
              {"copies_in_graph", result.setting.graphed == Graphed::KernelsAndCopies},
              {"events_per_second", result.events_per_second}};
    }

    // The best of many short trials is partly luck, so the leaders are timed again, for longer.
    nlohmann::json best_of(float const* ring, std::vector<Setting> const& settings) {
      std::vector<Result> results;
      nlohmann::json sweep;
      for (Setting const& setting : settings) {
        results.push_back({setting, measure_events_per_second(ring, setting, trial_time)});
        sweep.push_back(describe(results.back()));
      }
      std::ranges::sort(results, std::greater{}, &Result::events_per_second);
      results.resize(std::min(finalists, results.size()));
      for (Result& result : results) {
        result.events_per_second = measure_events_per_second(ring, result.setting, final_time);
      }
      auto best = describe(std::ranges::max(results, {}, &Result::events_per_second));
      best["sweep"] = sweep;
      return best;
    }

    nlohmann::json run_all() {
      cudaDeviceProp device{};
      cuda_check(cudaGetDeviceProperties(&device, 0));
      auto const owned_ring = allocate_pinned(ring_events * floats_per_event);
      float* const ring = owned_ring.get();
      fill_ring(ring);
      measure_events_per_second(ring, {}, final_time);  // brings the clocks up

      nlohmann::json results{{"device", std::data(device.name)}};
      results["streams"] = best_of(ring, combinations({1, 2, 4, 8, 16}, {1, 4}, {1}, {Graphed::Nothing}));
      results["graph"] =
          best_of(ring, combinations({1, 2, 4, 8}, {2, 8}, {1}, {Graphed::Kernels, Graphed::KernelsAndCopies}));
      results["batched"] = best_of(ring, combinations({2, 4, 8, 16}, {1, 2}, {256, 1024}, {Graphed::Nothing}));
      return results;
    }
  }  // namespace
}  // namespace baselines

int main() try {
  // By default all streams share 8 hardware queues, and wait for one another there.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet
  std::cout << baselines::run_all().dump(2) << '\n';
  return 0;
} catch (std::exception const& error) {
  std::cerr << "chain_baselines: " << error.what() << '\n';
  return 1;
}
