// Times CLUEstering at the best of a sweep of its settings, and prints the rates as JSON.

#include <chrono>
#include <cstddef>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ClusterCounter.h"

namespace peer {
  namespace {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;

    constexpr Seconds trial_time{0.1};
    constexpr Seconds final_time{1.0};

    struct Setting {
      Layout layout;
      int points_per_tile;
    };

    struct Workload {
      std::vector<Event> events;
      int clusters;
    };

    // One thread's clusterer, with its own copy of the events.
    class Worker {
     public:
      Worker(std::span<Event const> events, int clusters, Setting setting)
          : expected_clusters_(clusters),
            count_clusters_(make_cluster_counter(setting.layout, setting.points_per_tile)) {
        for (Event const& event : events) {
          events_.push_back(lay_out(event, setting.layout));
        }
        count_clusters_(events_.front().front());  // allocates the buffers
      }

      double events_per_second(Seconds time) {
        auto const start = Clock::now();
        std::size_t done = 0;
        while (Clock::now() - start < time) {
          process(events_[done++ % events_.size()]);
        }
        return static_cast<double>(done) / Seconds(Clock::now() - start).count();
      }

     private:
      void process(std::vector<Call>& event) {
        int clusters = 0;
        for (Call& call : event) {
          clusters += count_clusters_(call);
        }
        if (clusters != expected_clusters_) {
          throw std::runtime_error("found " + std::to_string(clusters) + " clusters, not " +
                                   std::to_string(expected_clusters_));
        }
      }

      int expected_clusters_;
      ClusterCounter count_clusters_;
      std::vector<std::vector<Call>> events_;
    };

    nlohmann::json describe(Setting setting, double rate) {
      return {
          {"layout", name(setting.layout)}, {"points_per_tile", setting.points_per_tile}, {"events_per_second", rate}};
    }

    // Each layout around its best points per tile. A batch counts the points of all its layers together.
    std::vector<Setting> settings_to_try() {
      std::vector<Setting> settings{{Layout::ThirdCoordinate, 2}};
      for (int const points_per_tile : {1, 2, 4}) {
        settings.push_back({Layout::CallPerLayer, points_per_tile});
        settings.push_back({Layout::SideBySide, points_per_tile});
      }
      for (int const points_per_tile : {64, 128, 256, 512, 1024}) {
        settings.push_back({Layout::BatchOfLayers, points_per_tile});
      }
      return settings;
    }

    Setting fastest_setting(Workload const& workload, nlohmann::json& sweep) {
      Setting best{};
      double best_rate = 0;
      for (Setting const setting : settings_to_try()) {
        Worker worker(std::span(workload.events).first(1), workload.clusters, setting);
        double const rate = worker.events_per_second(trial_time);
        sweep.push_back(describe(setting, rate));
        if (rate > best_rate) {
          best = setting;
          best_rate = rate;
        }
      }
      return best;
    }

    double total_rate(Workload const& workload, Setting setting, std::size_t worker_count) {
      std::vector<Worker> workers;
      workers.reserve(worker_count);
      while (workers.size() < worker_count) {
        workers.emplace_back(workload.events, workload.clusters, setting);
      }
      std::vector<std::future<double>> rates;
      rates.reserve(worker_count);
      for (Worker& worker : workers) {
        rates.push_back(std::async(std::launch::async, [&worker] {
          worker.events_per_second(trial_time);  // warm-up
          return worker.events_per_second(final_time);
        }));
      }
      double total = 0;
      for (auto& rate : rates) {
        total += rate.get();
      }
      return total;
    }
  }  // namespace
}  // namespace peer

int main(int argc, char** argv) try {
  std::vector<std::string> const arguments(argv, argv + argc);
  if (arguments.size() < 4) {
    std::cerr << "usage: " << arguments[0] << " EVENTS.csv CLUSTERS_PER_EVENT WORKERS...\n";
    return 2;
  }
  peer::Workload const workload{peer::read_events(arguments[1]), std::stoi(arguments[2])};
  nlohmann::json result{{"version", CLUESTERING_VERSION}};
  auto const setting = peer::fastest_setting(workload, result["sweep"]);
  for (auto const& workers : std::span(arguments).subspan(3)) {
    result["workers"][workers] = peer::describe(setting, peer::total_rate(workload, setting, std::stoul(workers)));
  }
  std::cout << result.dump(2) << '\n';
  return 0;
} catch (std::exception const& error) {
  std::cerr << "CLUEstering benchmark: " << error.what() << '\n';
  return 1;
}
