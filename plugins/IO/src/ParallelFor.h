#pragma once

#include <cstddef>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::io {
  /// Calls `body` for each index below `count`.
  template <class Body>
  void parallel_for(std::size_t count, Body const& body) {
    detail::parallel_for(count, 1, [&](std::size_t begin, std::size_t end) {
      for (auto index = begin; index < end; ++index) body(index);
    });
  }
}  // namespace sluice::io
