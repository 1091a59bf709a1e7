#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice {
  /// A consumer whose output keeps the order of the input. The flag `-o` sets its parameter `path`.
  ///
  /// If the job fails, the writer is destroyed without `close`, and should then leave an earlier output as it was.
  /// That also befalls one that has only formatted a part of a job; another object then commits its bytes.
  /// Its run hooks come between the commits of two runs.
  class SLUICE_API Writer : public Module {
   public:
    Writer() { module_kind = "writer"; }

    /// Appends one event to `bytes`, from its host inputs. Runs on many threads at once, also within a batch.
    virtual void format(ScopedContext const& ctx, std::string& bytes) const;

    /// Override this in place of `format` to encode whole columns, into `batch.bytes()`. If any module has run hooks, a
    /// batch that holds several runs comes as one for each.
    virtual void format_batch(BatchContext& batch) const;

    /// Comes before `open`. A writer that returns true reads its inputs on the device, with `get_on_device`.
    virtual bool choose_device(Device /*device*/) { return false; }

    /// Takes the bytes of whole events, once their batch has succeeded. Runs on one thread at a time, in input order.
    virtual void commit(std::string_view bytes) = 0;

    /// What the job calls in place of `commit`. Override it to keep the bytes without a copy, by swapping the string.
    virtual void take(std::string& bytes) { commit(bytes); }

    /// Whether each part of a job writes an output of its own, named by `JobInfo::shard`, so that nothing is gathered.
    virtual bool writes_parts() const { return false; }

    /// Takes the place of `close` when the job was interrupted. Keeps what was committed, under a name that cannot be
    /// taken for the whole output, and returns that name; or nothing, if nothing is kept.
    virtual std::optional<std::string> close_partial() { return std::nullopt; }
  };
}  // namespace sluice
