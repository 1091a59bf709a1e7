#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Framework/interface/BatchConsumer.h"
#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "HeterogeneousCore/Framework/src/stages/Executor.h"

namespace sluice::detail {
  namespace {
    /// For modules that take a whole batch.
    template <class Base, void (Base::*Call)(BatchContext&) const>
    class BatchExecutor final : public Executor {
     public:
      BatchExecutor(LaneContext& lane, Stage const& stage, Base const& module)
          : Executor(lane, stage), module_(module) {}

     private:
      bool launches_under_guards() const override { return false; }

      Task execute() override {
        if (batch_.status.events_run(batch_.stage()) == 0) return {};
        NvtxRange const range(stage_.module->name.c_str());
        BatchContext context(lane_, 0, batch_.size());
        call_for_batch(stage_, [&] { lane_.contexts.call_module(all_events, [&] { (module_.*Call)(context); }); });
        lane_.profile.note_recording();
        return {};
      }

      Base const& module_;
    };

    [[maybe_unused]] bool const runs_batch_modules =
        register_executor<BatchProducer, BatchExecutor<BatchProducer, &BatchProducer::produce>>() &&
        register_executor<BatchConsumer, BatchExecutor<BatchConsumer, &BatchConsumer::consume>>();
  }  // namespace
}  // namespace sluice::detail
