#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice::detail {
  struct Slab {
    void* data;
    std::size_t bytes;
  };

  /// Where slabs come back to from other threads. Their resource may take no lock, so only its own thread frees them.
  class SLUICE_API LoanDesk {
   public:
    LoanDesk(std::shared_ptr<MemoryResource> resource, Stream stream)
        : resource_(std::move(resource)), stream_(std::move(stream)) {}

    void give_back(std::vector<Slab> const& slabs) noexcept;

    /// For the resource's own thread.
    void free_returned() noexcept;

    /// That thread is done with the resource, so from now on a slab is freed as it comes.
    void close() noexcept;

   private:
    void free_all() noexcept;

    std::mutex mutex_;
    std::shared_ptr<MemoryResource> resource_;
    Stream stream_;
    std::vector<Slab> returned_;
    bool is_closed_ = false;
  };

  /// An arena's slabs, for as long as anything outside their lane holds them.
  struct Loan {
    ~Loan() {
      if (desk) desk->give_back(slabs);
    }

    std::shared_ptr<LoanDesk> desk;  ///< Null until the arena has let go.
    std::vector<Slab> slabs;
  };
}  // namespace sluice::detail
