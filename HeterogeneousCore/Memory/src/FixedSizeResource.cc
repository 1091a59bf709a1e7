#include "HeterogeneousCore/Memory/interface/FixedSizeResource.h"

#include <boost/intrusive/list.hpp>
#include <map>
#include <mutex>
#include <vector>

#include "HeterogeneousCore/Memory/src/BriefMutex.h"
#include "HeterogeneousCore/Memory/src/FreeLists.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    struct Stack {
      struct Block : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
        std::byte* data = nullptr;
        std::size_t bytes = 0;
      };

      bool empty() const { return blocks.empty(); }
      bool fits(std::size_t) const { return !empty(); }
      void absorb(Stack& other) { blocks.splice(blocks.end(), other.blocks); }

      Block* put(Block* block) {
        blocks.push_front(*block);
        return block;
      }

      boost::intrusive::list<Block, boost::intrusive::constant_time_size<false>> blocks;
    };

    using Chunk = std::vector<Stack::Block>;
  }  // namespace

  struct FixedSizeResource::State {
    Stack& grow(std::size_t block_bytes, Stream const& stream) {
      for (auto blocks = std::min(1 + held_blocks / 4, most_blocks_per_chunk);; blocks /= 2) {
        try {
          return add_chunk(Chunk(blocks), block_bytes, stream);
        } catch (OutOfMemory const&) {
          if (blocks > 1) continue;
          // Pinned blocks may be waiting for their streams.
          if (auto& stack = free.gather(stream); !stack.empty()) return stack;
          throw;
        }
      }
    }

    Stack& add_chunk(Chunk records, std::size_t block_bytes, Stream const& stream) {
      auto* data = static_cast<std::byte*>(upstream.allocate(records.size() * block_bytes, stream));
      held_blocks += records.size();
      auto& stack = free.list_for(stream);
      for (auto& block : chunks[data] = std::move(records)) {
        block.data = std::exchange(data, data + block_bytes);
        block.bytes = block_bytes;
        stack.blocks.push_back(block);
      }
      return stack;
    }

    void release(bool even_if_in_use) noexcept {
      free.gather_anyhow(service_stream);
      std::erase_if(chunks, [&](auto const& entry) {
        auto const& [data, chunk] = entry;
        if (!even_if_in_use && !std::ranges::all_of(chunk, [](auto const& block) { return block.is_linked(); })) {
          return false;
        }
        upstream.deallocate(data, chunk.size() * chunk.front().bytes, service_stream);
        held_blocks -= chunk.size();
        return true;
      });
    }

    MemoryResource& upstream;
    Stream const& service_stream;
    std::size_t most_blocks_per_chunk;
    detail::FreeLists<Stack> free;
    std::map<std::byte*, Chunk, std::greater<>> chunks = {};
    std::size_t held_blocks = 0;
    detail::BriefMutex mutex = {};
  };

  FixedSizeResource::FixedSizeResource(std::shared_ptr<MemoryResource> upstream, std::size_t block_bytes,
                                       std::size_t most_blocks_per_chunk)
      : LayeredResource(std::move(upstream)),
        block_bytes_(detail::round_up(block_bytes)),
        state_(new State{this->upstream(), detail::service_stream(device()), most_blocks_per_chunk,
                         detail::FreeLists<Stack>(kind())}) {
    constexpr std::size_t most_blocks = std::size_t{1} << 20;
    if (block_bytes == 0 || most_blocks_per_chunk == 0 || most_blocks_per_chunk > most_blocks ||
        block_bytes > largest_block / most_blocks_per_chunk) {
      throw Error("a chunk cannot be {} blocks of {} bytes; it takes from 1 to {} blocks, and from 1 to {} bytes",
                  most_blocks_per_chunk, block_bytes, most_blocks, largest_block);
    }
  }

  FixedSizeResource::~FixedSizeResource() { state_->release(true); }

  void FixedSizeResource::release() noexcept {
    std::scoped_lock const lock(state_->mutex);
    state_->release(false);
  }

  void* FixedSizeResource::do_allocate(std::size_t bytes, Stream const& stream) {
    if (bytes > block_bytes_) throw Error("{} bytes were asked for, but its blocks have {}", bytes, block_bytes_);
    std::scoped_lock const lock(state_->mutex);
    auto* const stack = state_->free.find(bytes, stream);
    auto& block = (stack ? *stack : state_->grow(block_bytes_, stream)).blocks.front();
    block.unlink();
    return block.data;
  }

  void FixedSizeResource::do_deallocate(void* data, std::size_t, Stream const& stream) noexcept {
    std::scoped_lock const lock(state_->mutex);
    auto* const address = static_cast<std::byte*>(data);
    auto& [start, chunk] = *state_->chunks.lower_bound(address);
    state_->free.put_freed(&chunk[static_cast<std::size_t>(address - start) / block_bytes_], stream);
  }
}  // namespace sluice
