#include "HeterogeneousCore/Memory/interface/BinningResource.h"

#include <algorithm>
#include <bit>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    constexpr std::size_t chunk_bytes = std::size_t{2} << 20;
    constexpr std::size_t most_blocks_per_chunk = 256;

    std::vector<std::size_t> usual_bins() {
      std::vector<std::size_t> sizes;
      for (std::size_t bytes = 256; bytes <= std::size_t{1} << 20;
           bytes += std::max<std::size_t>(256, std::bit_floor(bytes) / 4)) {
        sizes.push_back(bytes);
      }
      return sizes;
    }
  }  // namespace

  BinningResource::BinningResource(std::shared_ptr<MemoryResource> upstream)
      : BinningResource(std::move(upstream), usual_bins()) {}

  BinningResource::BinningResource(std::shared_ptr<MemoryResource> upstream, std::vector<std::size_t> bin_bytes)
      : LayeredResource(std::move(upstream)) {
    std::ranges::sort(bin_bytes);
    for (auto const bytes : bin_bytes) {
      if (bytes == 0) throw Error("a bin cannot have 0 bytes");
      auto const blocks = std::clamp<std::size_t>(chunk_bytes / bytes, 1, most_blocks_per_chunk);
      bins_.push_back(std::make_unique<FixedSizeResource>(shared_upstream(), bytes, blocks));
    }
  }

  void BinningResource::release() noexcept {
    for (auto const& bin : bins_) bin->release();
  }

  MemoryResource& BinningResource::resource_for(std::size_t bytes) const {
    auto const bin = std::ranges::lower_bound(bins_, bytes, {}, &FixedSizeResource::block_bytes);
    return bin == bins_.end() ? upstream() : **bin;
  }

  void* BinningResource::do_allocate(std::size_t bytes, Stream const& stream) {
    try {
      return resource_for(bytes).allocate(bytes, stream);
    } catch (OutOfMemory const&) {
      release();
      return resource_for(bytes).allocate(bytes, stream);
    }
  }

  void BinningResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    resource_for(bytes).deallocate(data, bytes, stream);
  }
}  // namespace sluice
