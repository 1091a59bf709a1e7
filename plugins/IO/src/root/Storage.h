#pragma once

#include <string>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "plugins/IO/src/root/Bytes.h"

namespace sluice::io::root {
  /// Where a basket or a page is, as `_root.py` sends it.
  struct Extent {
    std::int64_t cluster;  ///< 0 for a basket.
    std::int64_t first;    ///< A basket's first entry, or a page's first element within its cluster.
    std::int64_t count;
    std::int64_t place;
    std::int64_t bytes;
    std::int64_t is_embedded;   ///< The basket was not flushed, and `place` is one in `Source::embedded`.
    std::int64_t has_checksum;  ///< It follows the page's bytes.
  };

  /// The baskets of a TTree's branch, or the pages of an RNTuple's column.
  struct Source {
    /// The extents that hold the range from `begin` to `end`. Throws unless they hold all of it.
    std::span<Extent const> covering(std::int64_t cluster, std::int64_t begin, std::int64_t end) const;

    Buffer extents;
    Buffer embedded;
  };

  /// A file from which any number of threads read baskets and pages.
  class Storage {
   public:
    explicit Storage(std::string const& path);

    /// The bytes as they are stored.
    Buffer read(Source const& source, Extent const& extent) const;

   private:
    FileDescriptor file_;
    std::int64_t size_;
  };
}  // namespace sluice::io::root
