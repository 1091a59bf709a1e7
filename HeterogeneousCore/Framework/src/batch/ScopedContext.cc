#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

#include "HeterogeneousCore/Framework/src/batch/Batch.h"
#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"

namespace sluice {
  void detail::throw_nested_await() {
    throw Error("co_await belongs in `produce` or `consume` itself, not in a function that they call");
  }

  ScopedContext::ScopedContext(detail::Batch& batch, Index event)
      : Launcher(&batch.recorder),
        EventAccess(batch.store, event),
        batch_(&batch),
        suspension_{{}, {}, &batch.recorder} {}

  Random ScopedContext::random() const {
    auto const seed = batch_->job.execution.seed;
    auto const module = batch_->current().random_key;
    auto const& ids = store_->ids();
    if (auto* const once = recorder().once()) {
      return once->random(seed, module,
                          {ids.numbers.first(), ids.runs.first(), ids.files.first(), ids.numbers.data(),
                           ids.runs.data(), ids.files.data()});
    }
    return {seed, ids.runs[event_], ids.numbers[event_], module, ids.files[event_]};
  }

  // `Module::may_reject` looks for these two among what a plugin imports, so they cannot be inline.
  void ScopedContext::reject() {
    if (!recorder().needs_event("it calls reject()")) batch_->verdicts.add(event_, nullptr);
  }

  void ScopedContext::keep_if(DeviceScalar<bool const> const& flag) {
    if (auto* const once = recorder().once()) return batch_->verdicts.add_column(once->verdicts(flag.address()));
    batch_->verdicts.add(event_, detail::download<bool>(recorder(), flag).data());
  }

  detail::CellAddress ScopedContext::words_of(detail::AccumulatorPort const& accumulator) {
    auto& results = batch_->results;
    if (event_ != detail::all_events) return results.words_of(accumulator, event_);
    if (results.attempt().size() == 1) return results.words_of(accumulator, 0);
    return recorder().batch().list([&](Index event) { return results.words_of(accumulator, event); });
  }

  void* ScopedContext::object_of(detail::LaneLocalMaker const& local) {
    recorder().needs_event("it uses a LaneLocal");
    return batch_->lane_object(local);
  }
}  // namespace sluice
