#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

// The chain on events of 1 to 8 rows, written by hand over flat columns.
namespace flat_chain {
  constexpr int steps = 10;

  /// The events of `ChainSource`, stored as often as it stores them.
  struct Ring {
    Ring();

    std::vector<std::int32_t> offsets{0};
    std::vector<float> values;
  };

  /// Takes one batch after another through the chain.
  class Lane {
   public:
    virtual ~Lane() = default;
    /// Starts on the samples from `first` on.
    virtual void submit(std::size_t first, std::size_t count) = 0;
    /// Waits for their results.
    virtual float const* finish() = 0;
  };

  /// Pins the ring's memory, and returns the bytes that the link uploads in a second.
  double prepare_cuda(Ring& ring);
  std::unique_ptr<Lane> make_cuda_lane(Ring const& ring, std::size_t most_samples);
}  // namespace flat_chain
