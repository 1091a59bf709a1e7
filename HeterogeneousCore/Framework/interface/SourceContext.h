#pragma once

#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/ProductStore.h"

namespace sluice {
  /// A source's access to the event that it is filling.
  class SLUICE_API SourceContext {
   public:
    explicit SourceContext(detail::ProductStore& store) : store_(&store) {}

    EventId const& event() const { return store_->id(event_); }
    void set_number(std::uint64_t number) { store_->id(event_).number = number; }

    void set_run(std::uint64_t run) {
      store_->id(event_).run = run;
      store_->id(event_).has_run = true;
    }

    /// For messages: the place of the event's file among the job's inputs, and the line where it starts, if any.
    void set_origin(std::size_t input, std::uint64_t line = 0) {
      store_->id(event_).input = static_cast<std::uint32_t>(input);
      store_->id(event_).line = line;
    }

    /// A view of uninitialised rows in pinned memory.
    template <class Declared>
    typename Declared::View make(HostOutput<Declared> const& output, Index rows) {
      return store_->make<typename Declared::View>(output, event_, rows);
    }

    /// Uninitialised pinned memory for each column of the output's schema. The list lasts until the next call.
    std::span<void* const> make(OpenOutput const& output, Index rows);

    /// Makes the product, without a copy, from one address for each column of the output's schema. They must be
    /// pinned memory that stays unchanged as long as the claim lives.
    void lend(detail::OutputPort const& output, Index rows, std::span<void const* const> columns);

    /// For the framework.
    void select(Index event) { event_ = event; }

   private:
    detail::ProductStore* store_;
    Index event_ = 0;
    std::vector<void*> columns_;
  };
}  // namespace sluice
