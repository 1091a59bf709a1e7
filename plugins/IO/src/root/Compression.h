#pragma once

#include <vector>

#include "plugins/IO/src/root/Bytes.h"

// ROOT compresses a basket or a page in blocks of up to 16 MiB, each behind a header that names its method.

namespace sluice::io::root {
  /// Returns the `size` bytes that `stored` stands for, which are `stored` itself if it has that size.
  Buffer decompress(Buffer const& stored, std::int64_t size);

  /// Appends the data as blocks of zlib, or as it is if that is no longer.
  void append_compressed(Bytes data, std::vector<std::uint8_t>& out);

  /// Throws unless an RNTuple's page has this checksum.
  void verify_page(Bytes page, std::uint64_t checksum);
}  // namespace sluice::io::root
