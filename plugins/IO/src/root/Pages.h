#pragma once

#include <vector>

#include "plugins/IO/src/root/Numbers.h"
#include "plugins/IO/src/root/Storage.h"

// Decodes the columns of an RNTuple.

namespace sluice::io::root {
  /// All but `plain` hold the first bytes of a page's numbers, then their second bytes, and so on.
  enum class PageEncoding { plain, split, zigzag, delta };

  struct PagedColumn {
    Source const* pages;
    std::int64_t bits;
    PageEncoding encoding;
  };

  /// Entries or items of one cluster, counted from its first.
  struct ClusterRange {
    std::int64_t cluster;
    std::int64_t begin;
    std::int64_t end;
  };

  /// The entries from `begin` to `end`, given the first entry of each cluster and then the number of entries.
  std::vector<ClusterRange> cluster_ranges(std::span<std::int64_t const> clusters, std::int64_t begin,
                                           std::int64_t end);

  struct PagedLists {
    Buffer offsets;  ///< As Arrow has them.
    std::vector<ClusterRange> items;
  };

  PagedLists read_lists(Storage const& storage, PagedColumn const& index, std::span<ClusterRange const> entries);

  /// The lengths of lists, as integers of this shape.
  Buffer lengths_of(PagedLists const& lists, NumberShape const& shape);

  Buffer read_numbers(Storage const& storage, PagedColumn const& column, NumberShape const& shape,
                      std::span<ClusterRange const> items);
}  // namespace sluice::io::root
