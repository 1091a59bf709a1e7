#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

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
    return {batch_->job.execution.seed, event().run, event().number, batch_->current().random_key, event().input};
  }

  // `Module::may_reject` looks for these two among what a plugin imports, so they cannot be inline.
  void ScopedContext::reject() { batch_->verdicts.push_back({event_, nullptr}); }

  void ScopedContext::keep_if(DeviceScalar<bool const> const& flag) {
    batch_->verdicts.push_back({event_, detail::download<bool>(recorder(), flag).data()});
  }

  std::int64_t* ScopedContext::words_of(detail::AccumulatorPort const& accumulator) {
    return batch_->results.words_of(accumulator, event_);
  }

  void* ScopedContext::object_of(detail::LaneLocalMaker const& local) {
    auto& object = batch_->lane_objects[&local];
    if (!object) object = local.make(device());
    return object.get();
  }
}  // namespace sluice
