#include "Workload.h"

#include <stdexcept>
#include <string>

namespace baselines {
  namespace {
    // With no early exit and 32-bit counters the loop vectorises.
#ifdef __x86_64__
    [[gnu::target_clones("avx2", "default")]]
#endif
    bool counts_up_from(float const* values, int start) {
      int wrong = 0;
      for (int i = 0; i < static_cast<int>(floats_per_event); ++i) {
        wrong |= static_cast<int>(values[i] != static_cast<float>(start + i));
      }
      return wrong == 0;
    }
  }  // namespace

  void fill_ring(float* ring) {
    for (std::size_t event = 0; event < ring_events; ++event) {
      for (std::size_t i = 0; i < floats_per_event; ++i) {
        *ring++ = static_cast<float>(event + i);
      }
    }
  }

  void check_results(float const* results, std::size_t first, std::size_t count) {
    for (std::size_t event = first; event < first + count; ++event, results += floats_per_event) {
      if (!counts_up_from(results, static_cast<int>(event + chain_length))) {
        throw std::runtime_error("event " + std::to_string(event) + " of the ring came back wrong");
      }
    }
  }
}  // namespace baselines
