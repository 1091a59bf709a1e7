#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstddef>

namespace sluice::io {
  /// Calls `body` for each index below `count`. While it waits, the caller takes on no other work, which could block
  /// on a pipe with the caller's batch stalled beneath it.
  template <class Body>
  void parallel_for(std::size_t count, Body const& body) {
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, body); });
  }
}  // namespace sluice::io
