#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::detail {
  /// Which events of a batch have failed, and which each stage lacks, as columns of bytes. While a stage has all
  /// events, its column costs nothing.
  class EventStatus {
   public:
    explicit EventStatus(std::size_t stages) : stages_(stages) {}

    void reset(Index events);

    Index size() const { return static_cast<Index>(failed_.size()); }
    /// The events from here on were dropped with a failed one.
    Index end() const { return end_; }
    bool is_alive(Index event) const { return failed_[event] == 0; }

    /// Whether the stage runs, or has run and kept the event.
    bool is_present(std::size_t stage, Index event) const {
      return is_alive(event) && !(stages_[stage].lacks_events && stages_[stage].absent[event] != 0);
    }

    bool has_all(std::size_t stage) const { return !has_failures_ && !stages_[stage].lacks_events; }
    /// Without the failed events. Null if the stage lacks no other.
    std::uint8_t const* absent(std::size_t stage) const {
      return stages_[stage].lacks_events ? stages_[stage].absent.data() : nullptr;
    }
    /// With them.
    void write_mask(std::size_t stage, std::uint8_t* mask) const;

    /// Calls `f(event)` for those that are present; `f` may fail them.
    template <class F>
    void for_each(std::size_t stage, Index from, Index to, F f) const {
      auto const* const lacking = stages_[stage].lacks_events ? stages_[stage].absent.data() : failed_.data();
      for (Index event = from; event < to && event < end_; ++event) {
        if ((failed_[event] | lacking[event]) == 0) f(event);
      }
    }

    void fail(Index event);
    void fail_from(Index event);

    /// Leaves out what the required stages lack, and counts the rest.
    void choose(std::size_t stage, std::span<std::size_t const> required);
    void leave_out_first(std::size_t stage, Index events);
    void reject(std::size_t stage, Index event);
    /// Those whose byte is not 0.
    void reject(std::size_t stage, std::uint8_t const* verdicts);

    Index events_run(std::size_t stage) const { return stages_[stage].events_run; }
    Index rejected(std::size_t stage) const { return stages_[stage].rejected; }

   private:
    struct OfStage {
      std::vector<std::uint8_t> absent;
      bool lacks_events = false;
      Index events_run = 0;
      Index rejected = 0;
    };

    std::uint8_t* open(std::size_t stage);

    std::vector<OfStage> stages_;
    std::vector<std::uint8_t> failed_;
    bool has_failures_ = false;
    Index end_ = 0;
  };
}  // namespace sluice::detail
