#pragma once

#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice {
  /// A source that makes each event from its number alone: as many as `--events` asks for, or else 1,000.
  class SLUICE_API Generator : public Source {
   public:
    /// Makes the outputs for `ctx.event().number`, which counts from 0. Runs on many threads at once.
    virtual void generate(SourceContext& ctx) const;

    /// Override this in place of `generate` to make whole columns, for the events from `batch.event(0).number` on.
    virtual void generate_batch(BatchContext& batch) const;

    /// The most events that a batch may have if it starts at that number.
    virtual Index most_events_from(std::uint64_t /*number*/) const { return max_index; }

    /// About how large the outputs of one event are, for sizing batches.
    virtual std::size_t event_bytes() const = 0;

    /// A generator that overrides this calls it too.
    void open(JobInfo const& job) override;

    std::unique_ptr<Claim> claim(ClaimLimits limits) final;
    std::optional<double> progress() const final;
    bool keep_to(Shard shard) override;

   private:
    Shard shard_;
    std::uint64_t first_ = 0;
    std::uint64_t total_ = 0;
    std::uint64_t claimed_ = 0;
  };
}  // namespace sluice
