#pragma once

#include <algorithm>
#include <list>

#include "HeterogeneousCore/Memory/src/Blocks.h"
#include "HeterogeneousCore/Memory/src/LastUse.h"

namespace sluice::detail {
  /// The free blocks of a resource, kept apart by the stream that may still use them. It takes no lock.
  ///
  /// A `List` has `empty()`, `fits(bytes)`, `put(Block*)` and `absorb(List&)`, of which none throws.
  template <class List>
  class FreeLists {
    using Block = typename List::Block;

   public:
    explicit FreeLists(MemoryKind kind) : is_pinned_(kind == MemoryKind::pinned) {}

    /// A list with a block of that size that the stream may use from now on, or null.
    List* find(std::size_t bytes, Stream const& stream) {
      if (is_pinned_) {
        if (!settled_.fits(bytes)) settle();
        return settled_.fits(bytes) ? &settled_ : nullptr;
      }
      if (auto* const own = line_of(stream); own && own->list.fits(bytes)) return &own->list;
      if (settled_.fits(bytes)) return &settled_;
      for (auto& line : lines_) {
        if (!line.list.fits(bytes)) continue;
        line.last_use.pass_to(stream);
        return &line.list;
      }
      return nullptr;
    }

    bool has_waiting_blocks() const { return !waiting_.empty(); }

    /// Moves all blocks into one list, which is the stream's. For pinned blocks the host waits.
    List& gather(Stream const& stream) {
      for (auto const& waiting : waiting_) waiting.freed.wait();
      settle();
      if (lines_.empty()) return settled_;
      for (auto& line : lines_) {
        if (!line.list.empty()) line.last_use.pass_to(stream);
      }
      // After the waits, so that whoever takes from this list later waits for those too.
      auto& list = list_for(stream);
      for (auto& line : lines_) {
        if (&line.list != &list) list.absorb(line.list);
      }
      if (&list != &settled_) list.absorb(settled_);
      lines_.remove_if([&](Line const& line) { return &line.list != &list; });
      return list;
    }

    /// For clean-up. If the device has faulted, no event can be recorded, and the host waits instead.
    List& gather_anyhow(Stream const& stream) noexcept {
      try {
        return gather(stream);
      } catch (...) {
        for (auto const& [block, freed] : waiting_) {
          try {
            freed.wait();
          } catch (...) {  // NOLINT(bugprone-empty-catch): it has waited all the same
          }
          settled_.put(block);
        }
        for (auto& line : lines_) {
          line.last_use.drain();
          settled_.absorb(line.list);
        }
        waiting_.clear();
        return settled_;
      }
    }

    /// Where blocks go that the stream may use from now on, and that it may have pending work on.
    List& list_for(Stream const& stream) noexcept {
      if (is_pinned_ || stream.known_idle()) return settled_;
      auto* line = line_of(stream);
      if (!line) {
        lines_.remove_if([](Line const& other) { return other.list.empty(); });
        try {
          line = &lines_.emplace_back();
        } catch (...) {
          stream.drain();
          return settled_;
        }
      }
      line->last_use.set(stream);
      return line->list;
    }

    /// Returns the free block that it has become part of, or null if it must wait.
    Block* put_freed(Block* block, Stream const& stream) noexcept {
      poison_freed(block->data, block->bytes, stream);
      if (is_pinned_ && !stream.known_idle()) {
        try {
          waiting_.push_back({block, stream.record()});
          return nullptr;
        } catch (...) {
          stream.drain();
        }
      }
      return list_for(stream).put(block);
    }

   private:
    struct Line {
      LastUse last_use;
      List list;
    };

    /// The host follows no stream's order, so a pinned block is in no list until its stream has finished with it.
    struct Waiting {
      Block* block;
      ReadyEvent freed;
    };

    Line* line_of(Stream const& stream) {
      auto const line = std::ranges::find_if(lines_, [&](Line const& other) { return other.last_use.is_on(stream); });
      return line == lines_.end() ? nullptr : &*line;
    }

    void settle() {
      for (auto waiting = waiting_.begin(); waiting != waiting_.end();) {
        bool const done = waiting->freed.done();
        if (done) settled_.put(waiting->block);
        waiting = done ? waiting_.erase(waiting) : std::next(waiting);
      }
    }

    bool is_pinned_;
    List settled_;  ///< Those that nothing uses.
    std::list<Line> lines_;
    std::list<Waiting> waiting_;
  };
}  // namespace sluice::detail
