#pragma once

#include <compare>
#include <cstdint>

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/detail/ProductAccess.h"

namespace sluice {
  /// The events that conditions hold for: all from `first` to `last`, both included, by run and then by number.
  struct Validity {
    struct Point {
      std::uint64_t run;
      std::uint64_t number;
      auto operator<=>(Point const&) const = default;
    };

    static Validity forever() { return runs(0, UINT64_MAX); }
    static Validity runs(std::uint64_t first, std::uint64_t last) { return {{first, 0}, {last, UINT64_MAX}}; }
    static Validity events(std::uint64_t run, std::uint64_t first, std::uint64_t last) {
      return {{run, first}, {run, last}};
    }

    bool contains(EventId const& event) const {
      return first <= Point{event.run, event.number} && Point{event.run, event.number} <= last;
    }

    Point first;
    Point last;
  };

  /// `event()` is the first event that needs the conditions.
  class ConditionContext final : public detail::EventAccess {
   public:
    explicit ConditionContext(detail::ProductStore& store) : EventAccess(store, 0) {}
  };

  /// Makes products that hold for a range of events, such as geometry or a calibration. Other modules read them through
  /// ordinary inputs. Its own outputs are on the host, and so are its inputs, which must be other conditions.
  class SLUICE_API ConditionProducer : public Module {
   public:
    ConditionProducer() { module_kind = "condition"; }

    /// Makes each output, and returns the range that they hold for, which is then cut to that of the inputs.
    /// Runs on one thread at a time, when an event falls outside the ranges in use.
    virtual Validity produce(ConditionContext& ctx) = 0;
  };
}  // namespace sluice
