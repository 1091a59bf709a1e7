#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/Shard.h"
#include "HeterogeneousCore/Framework/interface/SourceContext.h"

namespace sluice {
  struct ClaimLimits {
    /// Never claim more.
    Index events;
    /// Stop before the columns would pass this size, but claim at least one event.
    std::size_t bytes;
    /// If false, earlier batches may need this thread: when the input is quiet, return a claim of 0 events.
    bool may_block;
    /// For a shard: the whole job ends after this many events, with those of earlier shards.
    std::uint64_t job_events = UINT64_MAX;
  };

  /// Roughly how much there is to read.
  struct InputSize {
    double events = 0;
    double rows = 0;
  };

  /// The events of one batch, claimed from a source and not yet unpacked. It lives until all modules have run on them.
  class SLUICE_API Claim {
   public:
    explicit Claim(Index events) : events_(events) {}
    virtual ~Claim() = default;

    Index events() const { return events_; }

    /// Makes the source's outputs for one of its events, counted from 0. Claims are filled in parallel, and
    /// again if their batch is restarted.
    virtual void fill(Index event, SourceContext& ctx) const;

    /// Override this in place of `fill` to make the outputs as whole columns. The batch has the claim's events from
    /// `first` on: all of them, unless memory has run out.
    virtual void fill_batch(Index first, BatchContext& batch) const;

   private:
    Index events_;
  };

  /// Brings events into the job. Its outputs are on the host. The command's inputs set its parameter `files`.
  class SLUICE_API Source : public Module {
   public:
    Source() { module_kind = "source"; }

    /// The next events, or null at the end. Runs on one thread at a time, so leave the work to `Claim::fill`.
    virtual std::unique_ptr<Claim> claim(ClaimLimits limits) = 0;

    /// The share of the input claimed so far, from 0 to 1, if that is known. Called after `claim`, on its thread.
    virtual std::optional<double> progress() const { return std::nullopt; }

    /// Comes before `open`, if the source is to give only a shard of its events, numbered as in the whole job.
    /// `JobInfo::events` is then the limit for all shards together. Returns whether it can; the last call counts.
    virtual bool keep_to(Shard /*shard*/) { return false; }

    /// Comes before `open`. A source that returns true makes its outputs on the device, with `make_on_device`.
    virtual bool choose_device(Device /*device*/, bool /*is_read_on_host*/) { return false; }
    /// After that choice: the least that the default of `batch_bytes` should be.
    virtual std::size_t wanted_batch_bytes() const { return 0; }

    /// The same for the events that a batch starts with.
    virtual Index wanted_batch_events() const { return 0; }

    /// True if the source does most of its work on tasks of its own, outside the lanes. A job on a GPU then starts
    /// with few lanes, unless [job] sets `lanes`.
    virtual bool reads_ahead() const { return false; }

    /// For `--backend auto`, before `open`. A source that cannot tell gets a GPU, if there is one.
    virtual std::optional<InputSize> estimate_size() { return std::nullopt; }

    /// For a source whose inputs are no files, and may be any number: what messages call the one in that place.
    virtual std::string name_of_input(std::uint32_t /*place*/) const { return {}; }

    /// Text that the events cannot be understood without, for the provenance of the job's outputs.
    virtual std::string attachment() const { return {}; }
  };
}  // namespace sluice
