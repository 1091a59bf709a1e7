#include "HeterogeneousCore/Memory/interface/ArenaResource.h"

#include <atomic>
#include <deque>

#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Memory/src/Pool.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    constexpr std::size_t largest_small_block = std::size_t{1} << 20;
    constexpr detail::Pool::Sizes arena_sizes{.least_growth = std::size_t{4} << 20,
                                              .release_threshold = std::size_t{64} << 20};
    // Further threads share them, so threads that come and go cannot pile up arenas.
    constexpr std::size_t arena_count = 64;

    std::size_t own_arena() {
      static std::atomic<std::size_t> threads = 0;
      thread_local std::size_t const number = threads++ % arena_count;
      return number;
    }
  }  // namespace

  struct ArenaResource::State {
    PoolResource shared;
    std::deque<detail::Pool> arenas = {};
  };

  ArenaResource::ArenaResource(std::shared_ptr<MemoryResource> upstream, std::size_t initial_bytes,
                               std::size_t maximum_bytes)
      : LayeredResource(std::move(upstream)),
        state_(new State{PoolResource(shared_upstream(), initial_bytes, maximum_bytes)}) {
    for (std::size_t i = 0; i < arena_count; ++i) state_->arenas.emplace_back(state_->shared, arena_sizes);
  }

  ArenaResource::~ArenaResource() = default;

  void ArenaResource::release() noexcept {
    for (auto& arena : state_->arenas) arena.release();
    state_->shared.release();
  }

  std::size_t ArenaResource::held_bytes() const { return state_->shared.held_bytes(); }

  void* ArenaResource::do_allocate(std::size_t bytes, Stream const& stream) {
    bool const is_small = bytes <= largest_small_block;
    auto const attempt = [&] {
      return is_small ? state_->arenas[own_arena()].allocate(bytes, stream) : state_->shared.allocate(bytes, stream);
    };
    try {
      return attempt();
    } catch (OutOfMemory const&) {
      for (auto& arena : state_->arenas) {
        if (void* const data = is_small ? arena.allocate_from_held(bytes, stream) : nullptr) return data;
        arena.release();
      }
      return attempt();
    }
  }

  void ArenaResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    auto& [shared, arenas] = *state_;
    if (bytes > largest_small_block) return shared.deallocate(data, bytes, stream);
    for (std::size_t step = 0; step < arena_count; ++step) {
      if (arenas[(own_arena() + step) % arena_count].deallocate(data, stream)) return;
    }
  }
}  // namespace sluice
