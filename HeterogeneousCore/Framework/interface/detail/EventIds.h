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
        spell_out(events);
      }
      values_[event] = value;
    }

    /// For `count` events from `from` on: the `values`, or without them a column that starts with `value`.
    template <class Stored>
    void set(Index from, Index count, Stored const* values, T value, Index events) {
      auto const at = [&](Index i) { return values ? static_cast<T>(values[i]) : static_cast<T>(value + T(Step * i)); };
      if (from == 0 && count > 0) reset(at(0));
      if (values_.empty()) {
        T differences = count > 0 ? at(0) ^ (*this)[from] : 0;
        for (Index i = 0; values && i < count; ++i)
          differences |= static_cast<T>(values[i]) ^ static_cast<T>(first_ + T(Step * (from + i)));
        if (differences == 0) return;
        spell_out(events);
      }
      for (Index i = 0; i < count; ++i) values_[from + i] = at(i);
    }

   private:
    void spell_out(Index events) {
      values_.resize(events);
      for (Index i = 0; i < events; ++i) values_[i] = static_cast<T>(first_ + T(Step * i));
    }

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
      has_file.reset(0);
      files.reset(0);
    }

    EventId operator[](Index event) const {
      return {runs[event],   numbers[event],      first_place + event,  lines[event],
              inputs[event], has_run[event] != 0, has_file[event] != 0, files[event]};
    }

    /// All but its place.
    void set(Index event, EventId const& id) {
      numbers.set(event, id.number, events);
      runs.set(event, id.run, events);
      lines.set(event, id.line, events);
      inputs.set(event, id.input, events);
      has_run.set(event, id.has_run ? 1 : 0, events);
      has_file.set(event, id.has_file ? 1 : 0, events);
      files.set(event, id.has_file ? id.file : id.input, events);
    }

    /// Events are set in order, from 0.
    void set(Index from, EventRange const& range) {
      auto const& id = range.first;
      auto const same = [&](auto& column, auto value) {
        column.set(from, range.count, static_cast<std::uint8_t const*>(nullptr), value, events);
      };
      numbers.set(from, range.count, range.numbers, id.number, events);
      runs.set(from, range.count, range.runs, id.run, events);
      files.set(from, range.count, range.files, id.has_file ? id.file : id.input, events);
      same(lines, id.line);
      same(inputs, id.input);
      same(has_run, id.has_run);
      same(has_file, id.has_file);
    }

    bool has_one_run() const { return !runs.data() && !has_run.data(); }

    Index events = 0;
    std::uint64_t first_place = 0;
    IdColumn<std::uint64_t, 1> numbers;
    IdColumn<std::uint64_t> runs;
    IdColumn<std::uint64_t> lines;
    IdColumn<std::uint32_t> inputs;
    IdColumn<std::uint32_t> files;
    IdColumn<std::uint8_t> has_run;
    IdColumn<std::uint8_t> has_file;
  };
}  // namespace sluice::detail
