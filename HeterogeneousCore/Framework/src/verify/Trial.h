#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include "HeterogeneousCore/Framework/interface/detail/WarmJob.h"
#include "HeterogeneousCore/Launch/src/watch/Watcher.h"

namespace sluice::detail {
  /// What one module has made of one event. 0 stands for an event that it has not kept.
  using Digest = std::uint32_t;

  /// What the runs of one verification have in common. The first is watched, and is the reference for the others.
  class Trial {
   public:
    /// What a difference from the reference means in the present run.
    struct Way {
      std::string name;
      Finding::Kind kind;
      std::string cause;
      bool allows_native_calls_to_differ = false;
    };

    bool is_watched() const { return way_.name.empty(); }
    void compare_from_now(Way way) { way_ = std::move(way); }

    /// For each stage of each run, before the first event.
    void open(std::size_t stage, std::string const& module);
    /// After its last event, with the exact sums of its accumulators.
    void close(std::uint64_t events, ExactSums const& sums);

    // For the lanes, on any thread.

    /// Of those at one line, the earliest event's is kept.
    void add(std::size_t stage, std::uint64_t place, Finding finding);
    void suspect(std::size_t stage, Site const& site, Suspect reason);
    void note_native_call(std::size_t stage);
    void note_unwatched_kernel(std::size_t stage);

    void keep_digests(std::size_t stage, std::uint64_t first_place, std::span<Digest const> digests);
    Digest reference(std::size_t stage, std::uint64_t place) const;
    /// The stage is the first whose products differ for that event.
    void add_difference(std::size_t stage, std::uint64_t place, std::string event);

    /// A module runs on one thread at a time until it has shown that it keeps no state, which it could corrupt.
    std::unique_lock<std::mutex> lock_unless_trusted(std::size_t stage);

    std::vector<Finding> findings() const;
    std::vector<std::string> modules_with_unwatched_kernels() const;
    std::uint64_t events() const { return events_; }

    bool lacks_device_code = false;
    /// A finding is of a kind that could crash a run that is not watched.
    std::atomic<bool> is_unsafe_unwatched = false;

   private:
    struct OfStage {
      std::string name;
      std::map<std::tuple<Finding::Kind, std::string, std::string, int>, std::pair<std::uint64_t, Finding>> findings;
      std::vector<Digest> digests;
      std::set<std::pair<Suspect, Site>> suspects;
      bool makes_native_calls = false;
      bool has_unwatched_kernels = false;
      std::optional<std::string> differs_in;  ///< The name of the way that has shown it.
      std::mutex serial;
      std::atomic<int> events_without_state = 0;
    };

    Way way_{};
    std::mutex mutex_;
    std::deque<OfStage> stages_;
    ExactSums sums_;
    std::uint64_t events_ = 0;
  };
}  // namespace sluice::detail
