#include "HeterogeneousCore/Launch/interface/detail/HoldingResource.h"

#include <utility>

namespace sluice::detail {
  HoldingResource::HoldingResource(std::shared_ptr<MemoryResource> upstream)
      : MemoryResource(upstream->device(), upstream->kind()), upstream_(std::move(upstream)) {}

  std::span<Slab const> HoldingResource::seal() {
    return std::span(held_).subspan(std::exchange(sealed_, held_.size()));
  }

  Slab HoldingResource::acquire(std::size_t bytes, Stream const& stream) {
    // Latest first: that one is the likeliest to be in the device's cache.
    for (auto i = sealed_; i-- > 0;) {
      if (auto const slab = held_[i]; slab.bytes >= bytes && slab.bytes / 2 <= bytes) {
        held_.erase(held_.begin() + static_cast<std::ptrdiff_t>(i));
        --sealed_;
        return slab;
      }
    }
    return {allocate(bytes, stream), bytes};
  }

  void HoldingResource::flush(Stream const& stream) noexcept {
    for (auto const& slab : held_) upstream_->deallocate(slab.data, slab.bytes, stream);
    blocks_from_upstream_ -= held_.size();
    held_.clear();
    sealed_ = 0;
  }

  void HoldingResource::stop_holding(Stream const& stream) noexcept {
    flush(stream);
    held_stream_.reset();
    if (desk_) desk_->free_returned();
  }

  void HoldingResource::open_desk(Stream const& stream) {
    if (!desk_) desk_ = std::make_shared<LoanDesk>(upstream_, stream);
  }

  std::shared_ptr<LoanDesk> const& HoldingResource::hand_over(std::size_t blocks) noexcept {
    blocks_from_upstream_ -= blocks;
    return desk_;
  }

  void HoldingResource::close_desk() noexcept {
    if (desk_) desk_->close();
  }

  void* HoldingResource::do_allocate(std::size_t bytes, Stream const& stream) {
    // So that a free, which must not throw, always finds room.
    if (held_.capacity() <= blocks_from_upstream_) held_.reserve(2 * blocks_from_upstream_ + 1);
    void* const data = upstream_->allocate(bytes, stream);
    ++blocks_from_upstream_;
    return data;
  }

  void HoldingResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    if (held_stream_ == stream.id()) return held_.push_back({data, bytes});
    upstream_->deallocate(data, bytes, stream);
    --blocks_from_upstream_;
  }
}  // namespace sluice::detail
