#pragma once

#include <functional>
#include <vector>

#include "plugins/IO/src/root/Numbers.h"
#include "plugins/IO/src/root/Storage.h"

namespace sluice::io::root {
  /// Where a column's numbers are in the entries of a branch, in bytes.
  struct LeafLayout {
    std::int64_t header;  ///< Before the items of a list.
    std::int64_t stride;  ///< From one item to the next.
    std::int64_t offset;  ///< Of the column in an item, which has several in a leaf list.
  };

  /// A range of a branch's entries, decompressed.
  class Baskets {
   public:
    /// Gives the length of each list in a range of entries, for the baskets that do not say where their entries start.
    using ReadCounts = std::function<std::vector<std::int64_t>(std::int64_t begin, std::int64_t end)>;

    Baskets(Storage const& storage, Source const& branch, std::int64_t begin, std::int64_t end);

    std::shared_ptr<arrow::ArrayData> decode(std::shared_ptr<arrow::DataType> const& type, LeafLayout const& layout,
                                             ReadCounts const& read_counts) const;

   private:
    struct Basket {
      Extent extent;
      Buffer data;  ///< The entries, and then their starts if it has those.
      std::int64_t entry_bytes;
      std::int64_t key_bytes;  ///< Stored starts count from the start of the key.
      std::int64_t from, to;   ///< The entries that are wanted, counted from its first.
    };

    /// Where each entry starts, and then where the last one ends.
    static std::vector<std::int64_t> starts_in(Basket const& basket, LeafLayout const& layout,
                                               ReadCounts const& read_counts);

    /// Fills `offsets`, and returns where the wanted entries of each basket start.
    std::vector<std::int64_t> find_lists(LeafLayout const& layout, ReadCounts const& read_counts,
                                         std::int64_t* offsets) const;

    std::vector<Basket> baskets_;
    std::int64_t rows_;
  };
}  // namespace sluice::io::root
