#pragma once

#include <cstddef>

// Memory for what is read and written, from one pool for all threads. A buffer is seldom freed by the thread that made
// it, so allocators with a heap for each thread hold on to twice what is in use, or else fault in fresh pages each
// time.

namespace sluice::io {
  inline constexpr std::size_t pooled_alignment = 64;

  /// Throws `std::bad_alloc`.
  void* allocate_pooled(std::size_t bytes);
  void free_pooled(void* data, std::size_t bytes) noexcept;
}  // namespace sluice::io
