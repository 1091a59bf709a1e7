#pragma once

#include <vector>

#include "HeterogeneousCore/Framework/interface/EventId.h"
#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::detail {
  /// A value for each event. It takes no memory while they are all the same, or with a `Step` of 1 count up.
  template <class T, int Step = 0>
  class IdColumn {
   public:
    void reset(T first) {
      first_ = first;
      values_.clear();
    }

    T operator[](Index event) const {
      return values_.empty() ? static_cast<T>(first_ + T(Step * event)) : values_[event];
    }
    T first() const { return first_; }
    /// Null while it takes no memory.
    T const* data() const { return values_.empty() ? nullptr : values_.data(); }

    void set(Index event, T value, Index events) {
      if (values_.empty()) {
        if (value == (*this)[event]) return;
        values_.resize(events);
        for (Index i = 0; i < events; ++i) values_[i] = static_cast<T>(first_ + T(Step * i));
      }
      values_[event] = value;
    }

   private:
    T first_{};
    std::vector<T> values_;
  };

  /// The identities of a batch's events, as columns.
  struct EventIds {
    void reset(Index count, std::uint64_t place) {
      events = count;
      first_place = place;
      numbers.reset(place);
      runs.reset(0);
      lines.reset(0);
      inputs.reset(0);
      has_run.reset(0);
    }

    EventId operator[](Index event) const {
      return {runs[event], numbers[event], first_place + event, lines[event], inputs[event], has_run[event] != 0};
    }

    /// All but its place.
    void set(Index event, EventId const& id) {
      numbers.set(event, id.number, events);
      runs.set(event, id.run, events);
      lines.set(event, id.line, events);
      inputs.set(event, id.input, events);
      has_run.set(event, id.has_run ? 1 : 0, events);
    }

    bool has_one_run() const { return !runs.data() && !has_run.data(); }

    Index events = 0;
    std::uint64_t first_place = 0;
    IdColumn<std::uint64_t, 1> numbers;
    IdColumn<std::uint64_t> runs;
    IdColumn<std::uint64_t> lines;
    IdColumn<std::uint32_t> inputs;
    IdColumn<std::uint8_t> has_run;
  };
}  // namespace sluice::detail
