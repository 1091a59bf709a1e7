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
    /// Whether its input is a table that was joined from several files, and says which in a column.
    bool has_file = false;
    /// Tells the files apart that may each have an event of this number. It is `input`, unless the event `has_file`.
    std::uint32_t file = 0;
  };

  /// The identities of consecutive events. They are like the first, with numbers that count on, but for the columns
  /// that are given.
  struct EventRange {
    std::int32_t count = 0;
    EventId first;
    std::uint64_t const* numbers = nullptr;
    std::uint64_t const* runs = nullptr;
    std::uint32_t const* files = nullptr;
  };
}  // namespace sluice
