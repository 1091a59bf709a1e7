#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/unordered_set.hpp>
#include <cstddef>
#include <cstdint>

namespace sluice::detail {
  /// Free ranges of a pool's chunks. Those that touch are joined.
  ///
  /// They lie in classes by size, eight to each power of two, and a bitmap says which classes have any. So the best fit
  /// to within an eighth is found without a search.
  class BestFitList {
    using Unchecked = boost::intrusive::link_mode<boost::intrusive::normal_link>;

   public:
    /// Owned by a list, or by its pool's table of live blocks.
    struct Block : boost::intrusive::list_base_hook<Unchecked>, boost::intrusive::unordered_set_base_hook<Unchecked> {
      Block(std::byte* start, std::size_t size) : data(start), bytes(size) {}

      bool is_whole_chunk() const { return !before && !after; }

      std::byte* data;
      std::size_t bytes;
      // Its neighbours in the chunk.
      Block* before = nullptr;
      Block* after = nullptr;
      BestFitList* list = nullptr;
    };

    bool empty() const { return first_class_from(0) == class_count; }
    bool fits(std::size_t bytes) { return find(bytes) != nullptr; }

    /// The start of the block that fits best. There must be one.
    Block* take(std::size_t bytes);
    /// Returns the block that it has become part of.
    Block* put(Block* block) noexcept;
    void absorb(BestFitList& other) noexcept;
    void remove(Block* block) noexcept;

    /// Removes the blocks that `chosen` holds for, and hands each to `dispose`, which must leave this list alone.
    template <class Chosen, class Dispose>
    void remove_if(Chosen chosen, Dispose dispose) {
      for (auto place = first_class_from(0); place < class_count; place = first_class_from(place + 1)) {
        for (auto next = classes_[place].begin(); next != classes_[place].end();) {
          if (Block* const block = &*next++; chosen(*block)) {
            remove(block);
            dispose(block);
          }
        }
      }
    }

   private:
    static constexpr std::size_t class_count = 448;  ///< Enough for 2^62 bytes.

    Block* find(std::size_t bytes);
    void insert(Block* block) noexcept;
    /// That has a block; `class_count` if none has.
    std::size_t first_class_from(std::size_t place) const;

    std::array<std::uint64_t, class_count / 64> filled_{};
    std::array<boost::intrusive::list<Block, boost::intrusive::constant_time_size<false>>, class_count> classes_;
  };
}  // namespace sluice::detail
