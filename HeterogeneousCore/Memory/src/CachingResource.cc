#include "HeterogeneousCore/Memory/interface/CachingResource.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/intrusive/list.hpp>
#include <deque>

#include "HeterogeneousCore/Device/interface/DeviceImpl.h"
#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    constexpr std::size_t bins_per_octave = 4;
    constexpr std::size_t bin_count = 64 * bins_per_octave;
    constexpr std::size_t largest_block = std::size_t{1} << 62;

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

    struct Block : boost::intrusive::list_base_hook<> {
      explicit Block(Stream first) : stream(std::move(first)) {}

      void* data = nullptr;
      std::size_t bytes = 0;
      Stream stream;        ///< That used it last.
      ReadyEvent released;  ///< For a pinned block that was freed with work pending.
    };

    using BlockList = boost::intrusive::list<Block, boost::intrusive::constant_time_size<false>>;
  }  // namespace

  struct CachingResource::State {
    std::shared_ptr<MemoryResource> upstream;
    std::deque<Block> records;
    std::array<BlockList, bin_count> idle;
    BlockList blank;  ///< At least one per live block, so that a free never allocates.
    std::size_t live_blocks = 0;
    std::size_t idle_blocks = 0;
    std::size_t held_bytes = 0;
    std::size_t peak_held_bytes = 0;
  };

  CachingResource::CachingResource(std::shared_ptr<MemoryResource> upstream)
      : MemoryResource(upstream->device(), upstream->kind()), state_(std::make_unique<State>()) {
    state_->upstream = std::move(upstream);
  }

  CachingResource::CachingResource(Device device, MemoryKind kind)
      : CachingResource(std::make_shared<DirectResource>(device, kind)) {}

  CachingResource::~CachingResource() { release(); }

  std::size_t CachingResource::held_bytes() const { return state_->held_bytes; }

  std::size_t CachingResource::peak_held_bytes() const { return state_->peak_held_bytes; }

  void CachingResource::release() noexcept {
    auto& state = *state_;
    for (auto& bin : state.idle) {
      for (auto& block : bin) {
        state.upstream->deallocate(block.data, block.bytes, block.stream);
        state.held_bytes -= block.bytes;
        block.released = {};
      }
      state.blank.splice(state.blank.end(), bin);
    }
    state.idle_blocks = 0;
  }

  void* CachingResource::do_allocate(std::size_t bytes, Stream const& stream) {
    if (bytes > largest_block) throw OutOfMemory("out of memory: {} bytes were asked for", bytes);
    auto& state = *state_;
    auto const bin = bin_for(bytes);
    auto& idle = state.idle[bin.index];
    bool const pinned = kind() == MemoryKind::pinned;

    auto block =
        std::ranges::find_if(idle, [&](Block const& b) { return pinned ? b.released.done() : b.stream == stream; });
    if (block == idle.end() && !pinned && !idle.empty()) {
      // Marked now and not at the free, so that reuse on one stream costs no event.
      block = idle.begin();
      if (!block->stream.known_idle()) stream.wait_for(block->stream.record());
    }
    if (block != idle.end()) {
      if (pinned && device().backend() == Backend::emulated) detail::write_poison(block->data, block->bytes);
      block->released = {};
      state.blank.splice(state.blank.begin(), idle, block);
      --state.idle_blocks;
      ++state.live_blocks;
      return block->data;
    }

    if (state.records.size() == state.live_blocks + state.idle_blocks) {
      state.blank.push_back(state.records.emplace_back(stream));
    }
    void* data = nullptr;
    try {
      data = state.upstream->allocate(bin.bytes, stream);
    } catch (OutOfMemory const&) {
      release();
      data = state.upstream->allocate(bin.bytes, stream);
    }
    ++state.live_blocks;
    state.held_bytes += bin.bytes;
    state.peak_held_bytes = std::max(state.peak_held_bytes, state.held_bytes);
    return data;
  }

  void CachingResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    auto& state = *state_;
    auto const bin = bin_for(bytes);
    auto& block = state.blank.front();
    block.data = data;
    block.bytes = bin.bytes;
    if (block.stream != stream) block.stream = stream;
    try {
      bool const emulated = device().backend() == Backend::emulated;
      if (kind() == MemoryKind::device) {
        if (emulated) stream.submit().poison(data, bin.bytes);
      } else if (!stream.known_idle()) {
        block.released = stream.record();
      } else if (emulated) {
        detail::write_poison(data, bin.bytes);
      }
    } catch (...) {
      stream.drain();
    }
    state.blank.pop_front();
    state.idle[bin.index].push_front(block);
    --state.live_blocks;
    ++state.idle_blocks;
  }
}  // namespace sluice
