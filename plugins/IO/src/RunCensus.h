#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "HeterogeneousCore/Framework/interface/EventId.h"

namespace sluice::io {
  /// Finds out whether a job's events have runs, while they are formatted in any order and on many threads.
  class RunCensus {
   public:
    void note(EventId const& event) {
      auto& earliest = event.has_run ? with_run_ : without_run_;
      if (event.place < earliest.place.load()) replace(earliest, event);
    }

    /// False if none has. Throws if only some have, naming one of each kind with its file among `inputs`.
    bool all_have_runs(std::span<std::string const> inputs) const;

   private:
    static constexpr std::uint64_t none = UINT64_MAX;

    struct Earliest {
      std::atomic<std::uint64_t> place{none};
      EventId event;
    };

    void replace(Earliest& earliest, EventId const& event);

    mutable std::mutex mutex_;
    Earliest with_run_;
    Earliest without_run_;
  };
}  // namespace sluice::io
