#pragma once

#include <memory_resource>

#include "HeterogeneousCore/Memory/interface/detail/ForeignCalls.h"

namespace sluice {
  /// A resource of pinned memory, or any of the `cpu` back end, for the containers of `std::pmr`.
  /// Those know no stream: wait for the copies that use one before it grows or is destroyed.
  class PmrView final : public std::pmr::memory_resource {
   public:
    explicit PmrView(std::shared_ptr<MemoryResource> resource)
        : resource_(detail::require_kind(std::move(resource), MemoryKind::pinned)) {}

   private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
      return detail::allocate_for_library(*resource_, bytes, alignment);
    }

    void do_deallocate(void* data, std::size_t bytes, std::size_t) override {
      detail::deallocate_for_library(*resource_, data, bytes);
    }

    bool do_is_equal(std::pmr::memory_resource const& other) const noexcept override {
      auto const* const view = dynamic_cast<PmrView const*>(&other);
      return view && view->resource_ == resource_;
    }

    std::shared_ptr<MemoryResource> resource_;
  };
}  // namespace sluice
