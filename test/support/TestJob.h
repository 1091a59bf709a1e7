#pragma once

#include <map>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice::test {
  /// One event's columns, by name. A double holds every float32 and int32 exactly.
  using Event = std::map<std::string, std::vector<double>>;

  struct Setup {
    Backend backend;
    int batch = 4;
    int threads = 2;
  };

  struct Outcome {
    std::vector<Event> events;
    detail::Report report;
  };

  /// Runs the modules, given as TOML, behind a source that makes `input`. A module of type `Collect` gives the events.
  Outcome run(std::string const& modules, std::vector<Event> const& input, Setup const& setup);

  /// What `Collect` has committed, also in a job that failed.
  std::vector<Event> const& collected();

  /// Events with one column, `value`.
  std::vector<Event> values(std::vector<std::vector<double>> const& columns);
}  // namespace sluice::test
