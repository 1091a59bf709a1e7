#pragma once

#include <cstddef>
#include <map>
#include <mutex>

namespace sluice::detail {
  /// Pinned memory on huge pages. `cudaHostAlloc` zeroes and pins small pages one by one, under a lock that stops all
  /// threads' CUDA calls. Here each thread faults its own pages in, and the driver has 512 times fewer to pin.
  class HugePages {
   public:
    static HugePages& instance();

    /// Null if the block is too small for that, or the system cannot do it.
    void* pin(std::size_t bytes);

    /// False if the block is none of these.
    bool unpin(void* data);

   private:
    std::mutex mutex_;
    std::map<void*, std::size_t> blocks_;
  };
}  // namespace sluice::detail
