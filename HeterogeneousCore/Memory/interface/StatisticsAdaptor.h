#pragma once

#include <mutex>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Counts what passes through it, by the sizes that were asked for.
  class SLUICE_API StatisticsAdaptor final : public LayeredResource {
   public:
    struct Count {
      std::size_t live = 0;
      std::size_t peak = 0;
      std::size_t total = 0;
    };

    explicit StatisticsAdaptor(std::shared_ptr<MemoryResource> upstream) : LayeredResource(std::move(upstream)) {}

    Count bytes() const;
    Count blocks() const;

    /// Starts the peaks anew from what is live, to measure one part of a program.
    void reset_peaks();

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    mutable std::mutex mutex_;
    Count bytes_;
    Count blocks_;
  };
}  // namespace sluice
