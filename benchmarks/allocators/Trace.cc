#include "benchmarks/allocators/Trace.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace allocators {
  Trace::Step Trace::allocate(std::size_t bytes) {
    if (free_slots_.empty()) free_slots_.push_back(slots++);
    Step const step{free_slots_.back(), bytes, false};
    free_slots_.pop_back();
    live_bytes_ += bytes;
    if (live_bytes_ > peak_live_bytes) {
      peak_live_bytes = live_bytes_;
      peak_step = steps.size();
    }
    steps.push_back(step);
    return {step.slot, bytes, true};
  }

  void Trace::free(Step step) {
    steps.push_back(step);
    free_slots_.push_back(step.slot);
    live_bytes_ -= step.bytes;
  }

  Trace Trace::fixed() {
    Trace trace;
    std::vector<Step> frees(8);
    for (auto& step : frees) step = trace.allocate(4096);
    for (auto const& step : frees) trace.free(step);
    return trace;
  }

  Trace Trace::random(unsigned seed, std::size_t mean_live) {
    Trace trace;
    std::mt19937 dice(seed);
    std::uniform_real_distribution<double> exponent(8, 20);
    std::multimap<std::size_t, Step> due;
    for (std::size_t now = 0; now < 16 * mean_live || !due.empty(); ++now) {
      if (now < 16 * mean_live) {
        auto const step = trace.allocate(static_cast<std::size_t>(std::exp2(exponent(dice))));
        due.emplace(now + dice() % (2 * mean_live), step);
      }
      while (!due.empty() && due.begin()->first <= now) trace.free(due.extract(due.begin()).mapped());
    }
    return trace;
  }

  Trace Trace::replay(std::string const& path) {
    std::ifstream file(path);
    std::string line;
    if (!std::getline(file, line)) throw sluice::Error("cannot read the log '{}'", path);
    Trace trace;
    std::map<std::string, Step> live;
    for (std::size_t number = 2; std::getline(file, line); ++number) {
      std::ranges::replace(line, ',', ' ');
      std::istringstream cells(line);
      std::string ignored;
      std::string action;
      std::string address;
      std::size_t bytes = 0;
      cells >> ignored >> ignored >> action >> address >> bytes;
      if (cells && action == "allocate" && !live.contains(address)) {
        live.emplace(address, trace.allocate(bytes));
      } else if (cells && action == "free" && live.contains(address)) {
        trace.free(live.extract(address).mapped());
      } else if (!cells || action != "fail") {
        throw sluice::Error("{}:{}: this is no line of a memory log, or it does not fit those before it", path, number);
      }
    }
    for (auto const& [address, step] : live) trace.free(step);
    if (trace.steps.empty()) throw sluice::Error("the log '{}' has no allocation", path);
    return trace;
  }
}  // namespace allocators
