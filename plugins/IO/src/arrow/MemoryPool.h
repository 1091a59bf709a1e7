#pragma once

#include <arrow/memory_pool.h>

namespace sluice::io {
  /// The host pool, for Arrow's large buffers.
  arrow::MemoryPool* memory_pool();

  /// Makes a call fail that would have to copy or decode something.
  arrow::MemoryPool* refusing_pool();
}  // namespace sluice::io
