#include "HeterogeneousCore/Memory/interface/CachingResource.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/intrusive/slist.hpp>
#include <deque>

#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/src/Blocks.h"
#include "HeterogeneousCore/Memory/src/LastUse.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    constexpr std::size_t bins_per_octave = 4;
    constexpr std::size_t bin_count = 64 * bins_per_octave;

    struct Bin {
      std::size_t index;
      std::size_t bytes;
    };

    Bin bin_for(std::size_t bytes) {
      std::size_t const last_byte = std::max(bytes, detail::block_alignment) - 1;
      std::size_t const shift = std::bit_width(last_byte) - std::bit_width(bins_per_octave);
      std::size_t const steps = (last_byte >> shift) + 1;
      return {shift * bins_per_octave + steps, steps << shift};
    }

    struct Block : boost::intrusive::slist_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
      void* data = nullptr;
      std::size_t bytes = 0;
      detail::LastUse last_use;
      ReadyEvent released;  ///< For a pinned block that was freed with work pending.
    };

    using BlockList =
        boost::intrusive::slist<Block, boost::intrusive::constant_time_size<false>, boost::intrusive::linear<true>>;
  }  // namespace

  struct CachingResource::State {
    explicit State(MemoryResource& from)
        : upstream(from),
          service_stream(detail::service_stream(from.device())),
          is_pinned(from.kind() == MemoryKind::pinned),
          has_plain_frees(!is_pinned && !from.device().capabilities().checks_memory) {}

    void* take_after(BlockList& bin, BlockList::iterator before) {
      auto& block = *std::next(before);
      bin.erase_after(before);
      blank.push_front(block);
      return block.data;
    }

    // Apart, so that the usual path stays short.
    [[gnu::noinline]] void* search(Bin bin, Stream const& stream);
    [[gnu::noinline]] void finish_free(Block& block, Stream const& stream) const noexcept;
    void* take_from_upstream(std::size_t bytes, Stream const& stream);
    void release() noexcept;

    MemoryResource& upstream;
    Stream const& service_stream;
    bool const is_pinned;
    bool const has_plain_frees;
    BlockList blank;  ///< At least one per live block, so that a free never allocates.
    std::array<BlockList, bin_count> idle;
    std::deque<Block> records;
    std::size_t held_blocks = 0;
    std::size_t held_bytes = 0;
  };

  void* CachingResource::State::search(Bin bin, Stream const& stream) {
    auto& blocks = idle[bin.index];
    for (auto before = blocks.before_begin(); std::next(before) != blocks.end(); ++before) {
      auto& block = *std::next(before);
      if (!(is_pinned ? block.released.done() : block.last_use.is_on(stream))) continue;
      block.released = {};
      return take_after(blocks, before);
    }
    if (is_pinned || blocks.empty()) return take_from_upstream(bin.bytes, stream);
    blocks.front().last_use.pass_to(stream);
    return take_after(blocks, blocks.before_begin());
  }

  void* CachingResource::State::take_from_upstream(std::size_t bytes, Stream const& stream) {
    if (records.size() == held_blocks) blank.push_front(records.emplace_back());
    void* data = nullptr;
    try {
      data = upstream.allocate(bytes, stream);
    } catch (OutOfMemory const&) {
      release();
      data = upstream.allocate(bytes, stream);
    }
    ++held_blocks;
    held_bytes += bytes;
    return data;
  }

  void CachingResource::State::finish_free(Block& block, Stream const& stream) const noexcept {
    detail::poison_freed(block.data, block.bytes, stream);
    block.last_use.set(stream);
    try {
      if (is_pinned && !stream.known_idle()) block.released = stream.record();
    } catch (...) {
      stream.drain();
    }
  }

  void CachingResource::State::release() noexcept {
    for (auto& bin : idle) {
      while (!bin.empty()) {
        auto& block = bin.front();
        upstream.deallocate(block.data, block.bytes, block.last_use.stream_for_free(service_stream));
        --held_blocks;
        held_bytes -= block.bytes;
        block.released = {};
        block.last_use.forget();
        take_after(bin, bin.before_begin());
      }
    }
  }

  CachingResource::CachingResource(std::shared_ptr<MemoryResource> upstream)
      : LayeredResource(std::move(upstream)), state_(std::make_unique<State>(this->upstream())) {}

  CachingResource::CachingResource(Device device, MemoryKind kind)
      : CachingResource(std::make_shared<DirectResource>(device, kind)) {}

  CachingResource::~CachingResource() { release(); }

  std::size_t CachingResource::held_bytes() const { return state_->held_bytes; }

  void CachingResource::release() noexcept { state_->release(); }

  void* CachingResource::do_allocate(std::size_t bytes, Stream const& stream) {
    auto& state = *state_;
    auto const bin = bin_for(bytes);
    auto& idle = state.idle[bin.index];
    if (state.is_pinned || idle.empty() || !idle.front().last_use.is_on(stream)) return state.search(bin, stream);
    return state.take_after(idle, idle.before_begin());
  }

  void CachingResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    auto& state = *state_;
    auto const bin = bin_for(bytes);
    auto& block = state.blank.front();
    state.blank.pop_front();
    state.idle[bin.index].push_front(block);
    block.data = data;
    block.bytes = bin.bytes;
    if (!state.has_plain_frees || !block.last_use.renew(stream)) state.finish_free(block, stream);
  }
}  // namespace sluice
