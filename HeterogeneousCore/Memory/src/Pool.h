#pragma once

#include <mutex>
#include <vector>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"
#include "HeterogeneousCore/Memory/src/BestFitList.h"
#include "HeterogeneousCore/Memory/src/BriefMutex.h"
#include "HeterogeneousCore/Memory/src/FreeLists.h"

namespace sluice::detail {
  /// Cuts blocks from large chunks by best fit, and joins them when they are freed. Many threads may use it.
  class Pool {
   public:
    struct Sizes {
      std::size_t initial_bytes = 0;
      std::size_t maximum_bytes = SIZE_MAX;
      std::size_t least_growth = std::size_t{2} << 20;
      std::size_t release_threshold = SIZE_MAX;  ///< While it holds more, a chunk goes back as soon as it is free.
    };

    /// Upstream must outlive it.
    Pool(MemoryResource& upstream, Sizes sizes);
    ~Pool();
    Pool(Pool const&) = delete;
    Pool& operator=(Pool const&) = delete;

    void* allocate(std::size_t bytes, Stream const& stream);
    /// Null if it would have to grow.
    void* allocate_from_held(std::size_t bytes, Stream const& stream);
    /// False if the block is not one of its own.
    bool deallocate(void* data, Stream const& stream) noexcept;

    /// Returns the chunks that are wholly free.
    void release() noexcept;

    std::size_t held_bytes() const;

   private:
    using Block = BestFitList::Block;

    struct Address {
      using type = void*;
      void* operator()(Block const& block) const { return block.data; }
    };

    struct AddressHash {
      std::size_t operator()(void const* data) const {
        return reinterpret_cast<std::uintptr_t>(data) / block_alignment * 0x9e3779b97f4a7c15 >> 32;
      }
    };

    using LiveBlocks =
        boost::intrusive::unordered_set<Block, boost::intrusive::key_of_value<Address>,
                                        boost::intrusive::hash<AddressHash>, boost::intrusive::power_2_buckets<true>>;

    void* take(BestFitList& list, std::size_t bytes);
    BestFitList& make_room(std::size_t bytes, Stream const& stream);
    BestFitList& grow(std::size_t bytes, std::size_t wanted, Stream const& stream);
    /// Returns their bytes.
    std::size_t release_chunks(BestFitList& list, Stream const& stream) noexcept;
    void release_chunk(Block* chunk, Stream const& stream) noexcept;

    MemoryResource& upstream_;
    Stream const& service_stream_;
    Sizes sizes_;
    mutable BriefMutex mutex_;
    FreeLists<BestFitList> free_;
    std::vector<LiveBlocks::bucket_type> buckets_{64};
    LiveBlocks live_{{buckets_.data(), buckets_.size()}};
    std::size_t held_bytes_ = 0;
    std::size_t live_bytes_ = 0;
  };
}  // namespace sluice::detail
