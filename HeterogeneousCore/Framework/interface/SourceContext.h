#pragma once

#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/ProductAccess.h"
#include "HeterogeneousCore/Kernel/interface/Random.h"

namespace sluice {
  /// A source's access to the event that it is filling. What it makes is in pinned memory.
  class SLUICE_API SourceContext final : public detail::EventAccess {
   public:
    SourceContext(detail::ProductStore& store, Stream const& stream, std::uint64_t seed, std::uint64_t random_key)
        : EventAccess(store, 0), stream_(&stream), seed_(seed), random_key_(random_key) {}

    void set_number(std::uint64_t number) { ids().numbers.set(event_, number, ids().events); }

    void set_run(std::uint64_t run) {
      ids().runs.set(event_, run, ids().events);
      ids().has_run.set(event_, 1, ids().events);
    }

    /// The place of the event's file among the job's inputs, on which random numbers depend too, and for messages the
    /// line where it starts, if any.
    void set_origin(std::size_t input, std::uint64_t line = 0) {
      ids().inputs.set(event_, static_cast<std::uint32_t>(input), ids().events);
      ids().files.set(event_, static_cast<std::uint32_t>(input), ids().events);
      ids().lines.set(event_, line, ids().events);
    }

    /// As in `ScopedContext`, for the file, the run and the number that are set by now.
    Random random() const { return {seed_, event().run, event().number, random_key_, event().file}; }

    using EventAccess::make;

    /// Uninitialised memory for each column of the output's schema. The list lasts until the next call.
    std::span<void* const> make(OpenOutput const& output, Index rows);

    /// Makes a table or an array, without a copy, from one address for each column. They must be pinned memory that
    /// stays unchanged as long as the claim lives.
    void lend(detail::OutputPort const& output, Index rows, std::span<void const* const> columns);

    /// For the framework.
    void select(Index event) { event_ = event; }
    Stream const& stream() const { return *stream_; }

   private:
    detail::EventIds& ids() const { return store_->ids(); }

    Stream const* stream_;
    std::uint64_t seed_;
    std::uint64_t random_key_;
    std::vector<void*> columns_;
  };
}  // namespace sluice
