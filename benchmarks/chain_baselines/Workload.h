#pragma once

#include <cstddef>

// The work of config/chain.toml: a ring of events in pinned memory, each of which passes a chain of kernels.
namespace baselines {
  constexpr std::size_t ring_events = 4096;
  constexpr std::size_t floats_per_event = 1024;
  constexpr std::size_t chain_length = 10;

  void fill_ring(float* ring);

  // Throws unless `results` holds what the chain makes of the ring's `count` events from `first` on.
  void check_results(float const* results, std::size_t first, std::size_t count);
}  // namespace baselines
