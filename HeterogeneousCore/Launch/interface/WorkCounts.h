#pragma once

#include <cstdint>

namespace sluice {
  /// What events asked for, beside what reached the device after merging. Fills and native calls count as launches.
  struct WorkCounts {
    std::uint64_t launches_recorded = 0;
    std::uint64_t launches_issued = 0;
    std::uint64_t launches_replayed = 0;  ///< Those of the issued ones that were part of a graph.
    std::uint64_t copies_recorded = 0;
    std::uint64_t copies_issued = 0;  ///< With the uploads of argument tables.

    WorkCounts& operator+=(WorkCounts const& other) {
      launches_recorded += other.launches_recorded;
      launches_issued += other.launches_issued;
      launches_replayed += other.launches_replayed;
      copies_recorded += other.copies_recorded;
      copies_issued += other.copies_issued;
      return *this;
    }
  };
}  // namespace sluice
