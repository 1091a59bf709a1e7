#pragma once

#include <cstdint>

namespace sluice {
  struct EventId {
    /// 0 unless the source sets it.
    std::uint64_t run = 0;
    /// As the input names it. Unless the source sets it, the same as `place`.
    std::uint64_t number = 0;
    /// Among the events that this process runs in one go, from 0. In a shard it starts anew.
    std::uint64_t place = 0;
    /// Where it starts in its file, from 1; 0 if it has no line.
    std::uint64_t line = 0;
    /// The place of its file among the job's inputs.
    std::uint32_t input = 0;
    /// Whether the source set `run`.
    bool has_run = false;
  };
}  // namespace sluice
