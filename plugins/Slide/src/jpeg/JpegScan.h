#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace sluice::slide {
  /// A tile with its page's tables, which may be empty, as a JPEG file would have it.
  ///
  /// Empty unless it is one sequential scan whose codes fill exactly its blocks. nvJPEG would pass over a scan that
  /// stops early, a wrong code, and a marker too many or too few.
  std::vector<std::byte> as_one_whole_scan(std::span<std::byte const> tables, std::span<std::byte const> tile);
}  // namespace sluice::slide
