#pragma once

#include <cstddef>

namespace sluice::detail {
  /// For any device or pinned memory, whoever allocated it; 0 for memory that the driver does not know.
  std::size_t bytes_to_end_of_allocation(void const* data);
}  // namespace sluice::detail
