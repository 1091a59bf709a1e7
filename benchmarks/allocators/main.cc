// allocators cpu|cuda THREADS LOG: times each allocator on each workload, and prints JSON.

#include <iostream>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "benchmarks/allocators/Contender.h"

namespace allocators {
  namespace {
    constexpr std::size_t timed_live_blocks = 256;
    // A pool that doubles does well or badly by luck at any one size, so these are spread over an octave.
    constexpr std::array measured_live_blocks{256U, 304U, 362U, 430U};

    std::vector<Contender> contenders_on(sluice::Device device) {
      auto all = sluice_contenders(device);
      if (device.backend() != sluice::Backend::cuda) return all;
#ifdef WITH_RMM
      all.insert(all.begin(), rmm_contender(device));
#endif
#ifdef WITH_CUDA
      auto const native = cuda_contenders(device);
      all.insert(all.begin(), native.begin(), native.end());
#endif
      return all;
    }

    nlohmann::json measure(sluice::Device device, int most_threads, std::string const& log) {
      sluice::DeviceGuard const guard(device);
      std::array const workloads{std::pair("fixed", Trace::fixed()),
                                 std::pair("random", Trace::random(1, timed_live_blocks)),
                                 std::pair("replay", Trace::replay(log))};
      auto const contenders = contenders_on(device);
      nlohmann::json results;
      for (auto const& [workload, trace] : workloads) {
        for (int const threads : {1, most_threads}) {
          for (auto const& contender : contenders) {
            results["rates"].push_back({{"workload", workload},
                                        {"threads", threads},
                                        {"allocator", contender.name},
                                        {"pairs_per_second", contender.pairs_per_second(trace, threads)}});
          }
        }
      }
      for (auto const live : measured_live_blocks) {
        auto const trace = Trace::random(live, live);
        for (auto const& contender : contenders) {
          results["held_over_live"][contender.name].push_back(contender.held_over_live(trace));
        }
      }
      return results;
    }
  }  // namespace
}  // namespace allocators

int main(int argc, char** argv) try {
  std::vector<std::string> const words(argv + 1, argv + argc);
  if (words.size() != 3 || (words[0] != "cpu" && words[0] != "cuda") || std::atoi(words[1].c_str()) < 1) {
    throw sluice::Error("usage: allocators cpu|cuda THREADS LOG");
  }
  sluice::Device const device(words[0] == "cuda" ? sluice::Backend::cuda : sluice::Backend::cpu);
  std::cout << allocators::measure(device, std::stoi(words[1]), words[2]) << '\n';
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
