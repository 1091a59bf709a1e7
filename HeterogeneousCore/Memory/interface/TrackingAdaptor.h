#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Remembers the call stack of each live block. It prints to stderr those that are left when it is destroyed, and
  /// each free of an unknown block or with the wrong size, which it keeps from harming upstream.
  class SLUICE_API TrackingAdaptor final : public LayeredResource {
   public:
    struct LiveBlock {
      void* data;
      std::size_t bytes;
      std::string origin;  ///< A line for each call, the innermost first.
    };

    explicit TrackingAdaptor(std::shared_ptr<MemoryResource> upstream);
    ~TrackingAdaptor() override;

    /// The oldest first.
    std::vector<LiveBlock> live_blocks() const;

    std::size_t wrong_frees() const;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
