#include "HeterogeneousCore/Memory/src/Pool.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    // Larger steps mean fewer calls upstream, but more that is held and never used.
    constexpr std::size_t held_bytes_per_step = 8;
  }  // namespace

  Pool::Pool(MemoryResource& upstream, Sizes sizes)
      : upstream_(upstream), service_stream_(service_stream(upstream.device())), sizes_(sizes), free_(upstream.kind()) {
    if (sizes.initial_bytes > sizes.maximum_bytes) {
      throw Error("a pool cannot start with {} bytes if its maximum is {}", sizes.initial_bytes, sizes.maximum_bytes);
    }
    sizes_.maximum_bytes -= sizes.maximum_bytes % block_alignment;
    if (auto const initial = sizes.initial_bytes - sizes.initial_bytes % block_alignment; initial > 0) {
      grow(initial, initial, service_stream_);
    }
  }

  Pool::~Pool() {
    std::scoped_lock const lock(mutex_);
    auto& list = free_.gather_anyhow(service_stream_);
    live_.clear_and_dispose([&](Block* leaked) { list.put(leaked); });
    release_chunks(list, service_stream_);
  }

  void* Pool::allocate(std::size_t bytes, Stream const& stream) {
    bytes = round_up(bytes);
    std::scoped_lock const lock(mutex_);
    auto* const list = free_.find(bytes, stream);
    return take(list ? *list : make_room(bytes, stream), bytes);
  }

  void* Pool::allocate_from_held(std::size_t bytes, Stream const& stream) {
    bytes = round_up(bytes);
    std::scoped_lock const lock(mutex_);
    auto& list = free_.gather(stream);
    return list.fits(bytes) ? take(list, bytes) : nullptr;
  }

  void* Pool::take(BestFitList& list, std::size_t bytes) {
    if (live_.size() == buckets_.size()) {
      std::vector<LiveBlocks::bucket_type> more(2 * buckets_.size());
      live_.rehash({more.data(), more.size()});
      buckets_.swap(more);
    }
    Block* const block = list.take(bytes);
    live_.insert(*block);
    live_bytes_ += bytes;
    return block->data;
  }

  BestFitList& Pool::make_room(std::size_t bytes, Stream const& stream) {
    auto const step = [&] { return std::max({bytes, sizes_.least_growth, held_bytes_ / held_bytes_per_step}); };
    if (free_.has_waiting_blocks()) {
      try {
        return grow(bytes, step(), stream);
      } catch (OutOfMemory const&) {  // NOLINT(bugprone-empty-catch): only now is it worth blocking the host
      }
    }
    auto& list = free_.gather(stream);
    if (list.fits(bytes)) return list;
    // Chunks never join, so those that are free but too small are traded for one.
    auto const released = release_chunks(list, stream);
    return grow(bytes, std::max(step(), released), stream);
  }

  BestFitList& Pool::grow(std::size_t bytes, std::size_t wanted, Stream const& stream) {
    auto const room = sizes_.maximum_bytes - held_bytes_;
    if (bytes > room) {
      throw OutOfMemory("out of {} memory: {} bytes were asked for, and {} are in use, of a pool of at most {}",
                        name_of(upstream_.kind()), bytes, live_bytes_, sizes_.maximum_bytes);
    }
    auto chunk = std::make_unique<Block>(nullptr, std::min(std::max(bytes, round_up(wanted)), room));
    while (!chunk->data) {
      try {
        chunk->data = static_cast<std::byte*>(upstream_.allocate(chunk->bytes, stream));
      } catch (OutOfMemory const&) {
        if (chunk->bytes == bytes) throw;
        chunk->bytes = std::max(bytes, chunk->bytes / 2 / block_alignment * block_alignment);
      }
    }
    held_bytes_ += chunk->bytes;
    auto& list = free_.list_for(stream);
    list.put(chunk.release());
    return list;
  }

  bool Pool::deallocate(void* data, Stream const& stream) noexcept {
    std::scoped_lock const lock(mutex_);
    auto const found = live_.find(data);
    if (found == live_.end()) return false;
    Block* const block = &*found;
    live_.erase(found);
    live_bytes_ -= block->bytes;
    Block* const joined = free_.put_freed(block, stream);
    if (held_bytes_ > sizes_.release_threshold && joined && joined->is_whole_chunk()) {
      joined->list->remove(joined);
      release_chunk(joined, stream);
    }
    return true;
  }

  void Pool::release() noexcept {
    std::scoped_lock const lock(mutex_);
    release_chunks(free_.gather_anyhow(service_stream_), service_stream_);
  }

  std::size_t Pool::release_chunks(BestFitList& list, Stream const& stream) noexcept {
    auto const before = held_bytes_;
    list.remove_if(std::mem_fn(&Block::is_whole_chunk), [&](Block* chunk) { release_chunk(chunk, stream); });
    return before - held_bytes_;
  }

  void Pool::release_chunk(Block* chunk, Stream const& stream) noexcept {
    upstream_.deallocate(chunk->data, chunk->bytes, stream);
    held_bytes_ -= chunk->bytes;
    delete chunk;
  }

  std::size_t Pool::held_bytes() const {
    std::scoped_lock const lock(mutex_);
    return held_bytes_;
  }
}  // namespace sluice::detail
