#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace allocators {
  /// Allocations and frees, after which nothing is live, so that it can be repeated.
  class Trace {
   public:
    struct Step {
      std::size_t slot;  ///< Where the block's address is kept.
      std::size_t bytes;
      bool frees;
    };

    /// Eight blocks of 4 KiB, taken and then freed.
    static Trace fixed();
    /// Sizes from 256 bytes to 1 MiB, even in their logarithm, and lifetimes from 0 to twice `mean_live` allocations.
    static Trace random(unsigned seed, std::size_t mean_live);
    /// From a `LoggingAdaptor`'s file.
    static Trace replay(std::string const& path);

    std::vector<Step> steps;
    std::size_t slots = 0;
    std::size_t peak_live_bytes = 0;
    std::size_t peak_step = 0;

   private:
    /// Returns the step that will free it.
    Step allocate(std::size_t bytes);
    void free(Step step);

    std::vector<std::size_t> free_slots_;
    std::size_t live_bytes_ = 0;
  };
}  // namespace allocators
