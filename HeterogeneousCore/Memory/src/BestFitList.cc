#include "HeterogeneousCore/Memory/src/BestFitList.h"

#include <bit>

#include "HeterogeneousCore/Memory/src/Blocks.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  namespace {
    using Block = BestFitList::Block;

    // Of a class that holds both smaller and larger blocks than the request, only so many are tried at first.
    constexpr int quick_tries = 4;

    std::size_t class_of(std::size_t bytes) {
      std::size_t const units = bytes / block_alignment;
      std::size_t const shift = std::bit_width(units >> 4);
      return 8 * shift + (units >> shift);
    }

    void swallow_next(Block* block) {
      Block const* const next = block->after;
      SLUICE_ASSERT(block->data + block->bytes == next->data);
      block->bytes += next->bytes;
      block->after = next->after;
      if (block->after) block->after->before = block;
      delete next;
    }
  }  // namespace

  std::size_t BestFitList::first_class_from(std::size_t place) const {
    for (; place < class_count; place = (place | 63) + 1) {
      if (auto const bits = filled_[place / 64] >> place % 64) return place + std::countr_zero(bits);
    }
    return class_count;
  }

  Block* BestFitList::find(std::size_t bytes) {
    auto const own = class_of(bytes);
    auto const larger = first_class_from(own + 1);
    int tries = 0;
    for (auto& block : classes_[own]) {
      if (block.bytes >= bytes) return &block;
      if (++tries == quick_tries && larger < class_count) break;
    }
    return larger < class_count ? &classes_[larger].front() : nullptr;
  }

  Block* BestFitList::take(std::size_t bytes) {
    Block* const block = find(bytes);
    SLUICE_ASSERT(block && block->bytes >= bytes);
    Block* const rest = block->bytes > bytes ? new Block(block->data + bytes, block->bytes - bytes) : nullptr;
    remove(block);
    if (rest) {
      rest->before = block;
      rest->after = block->after;
      if (rest->after) rest->after->before = rest;
      block->after = rest;
      block->bytes = bytes;
      insert(rest);
    }
    return block;
  }

  Block* BestFitList::put(Block* block) noexcept {
    if (block->after && block->after->list == this) {
      remove(block->after);
      swallow_next(block);
    }
    if (block->before && block->before->list == this) {
      block = block->before;
      remove(block);
      swallow_next(block);
    }
    insert(block);
    return block;
  }

  void BestFitList::insert(Block* block) noexcept {
    auto const place = class_of(block->bytes);
    classes_[place].push_front(*block);
    filled_[place / 64] |= std::uint64_t{1} << place % 64;
    block->list = this;
  }

  void BestFitList::absorb(BestFitList& other) noexcept {
    other.remove_if([](Block const&) { return true; }, [this](Block* block) { put(block); });
  }

  void BestFitList::remove(Block* block) noexcept {
    SLUICE_ASSERT(block->list == this);
    auto const place = class_of(block->bytes);
    classes_[place].erase(classes_[place].iterator_to(*block));
    if (classes_[place].empty()) filled_[place / 64] &= ~(std::uint64_t{1} << place % 64);
    block->list = nullptr;
  }
}  // namespace sluice::detail
