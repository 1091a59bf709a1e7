#pragma once

#include <cstdint>

namespace sluice {
  struct EventId {
    /// As the input names it. Unless the source says otherwise, its place in the job, from 0.
    std::uint64_t number = 0;
    /// The place of its file among the job's inputs.
    std::uint32_t input = 0;
    /// Where it starts in that file, from 1; 0 if it has no line.
    std::uint64_t line = 0;
  };
}  // namespace sluice
