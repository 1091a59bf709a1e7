#include "benchmarks/allocators/Trace.h"

#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <regex>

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
    std::regex const form(R"(\d+,\d+,(allocate|free|fail),(0x[0-9a-f]+),(\d{1,19}),\d+,\d+\r?)");
    Trace trace;
    std::map<std::string, Step> live;
    for (std::size_t number = 2; std::getline(file, line); ++number) {
      std::smatch cells;
      if (line.size() > 200 || !std::regex_match(line, cells, form) ||
          (cells[1] != "fail" && live.contains(cells[2]) != (cells[1] == "free"))) {
        throw sluice::Error("{}:{}: this is no line of a memory log, or it does not fit those before it", path, number);
      }
      if (cells[1] == "allocate") live.emplace(cells[2], trace.allocate(std::stoull(cells[3])));
      if (cells[1] == "free") trace.free(live.extract(cells[2]).mapped());
    }
    for (auto const& [address, step] : live) trace.free(step);
    if (trace.steps.empty()) throw sluice::Error("the log '{}' has no allocation", path);
    return trace;
  }
}  // namespace allocators
