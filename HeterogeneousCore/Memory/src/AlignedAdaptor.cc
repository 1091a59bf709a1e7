#include "HeterogeneousCore/Memory/interface/AlignedAdaptor.h"

#include <algorithm>
#include <bit>

#include "HeterogeneousCore/Memory/src/Blocks.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  using detail::block_alignment;

  AlignedAdaptor::AlignedAdaptor(std::shared_ptr<MemoryResource> upstream, std::size_t alignment,
                                 std::size_t least_bytes)
      : LayeredResource(std::move(upstream)),
        alignment_(std::max(alignment, block_alignment)),
        least_bytes_(least_bytes) {
    if (!std::has_single_bit(alignment) || alignment > std::size_t{1} << 30) {
      throw Error("an alignment must be a power of two up to 1 GiB, not {}", alignment);
    }
  }

  void* AlignedAdaptor::do_allocate(std::size_t bytes, Stream const& stream) {
    if (bytes < least_bytes_) return upstream().allocate(bytes, stream);
    void* const block = upstream().allocate(bytes + alignment_ - block_alignment, stream);
    auto* const data = reinterpret_cast<void*>(detail::round_up(reinterpret_cast<std::uintptr_t>(block), alignment_));
    std::scoped_lock const lock(mutex_);
    upstream_blocks_.emplace(data, block);
    return data;
  }

  void AlignedAdaptor::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    if (bytes < least_bytes_) return upstream().deallocate(data, bytes, stream);
    std::unique_lock lock(mutex_);
    auto const entry = upstream_blocks_.extract(data);
    lock.unlock();
    if (entry) upstream().deallocate(entry.mapped(), bytes + alignment_ - block_alignment, stream);
  }
}  // namespace sluice
