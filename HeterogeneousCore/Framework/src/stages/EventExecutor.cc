#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Framework/src/stages/Executor.h"
#include "HeterogeneousCore/Framework/src/stages/RecordOnce.h"

namespace sluice::detail {
  namespace {
    /// For modules that are written for one event. It records them once for the batch if it can, and else for each
    /// event.
    template <class Base, void (Base::*Call)(ScopedContext&) const>
    class EventExecutor final : public Executor {
     public:
      EventExecutor(LaneContext& lane, Stage const& stage, Base const& module)
          : Executor(lane, stage), module_(module), why_never_(why_never_once(batch_.job, stage)) {}

     private:
      auto call() const {
        return [this](ScopedContext& ctx) { (module_.*Call)(ctx); };
      }

      /// Then the host's work for each is nothing, and its kernels are faster if they need not look for their event.
      bool has_huge_events() const {
        constexpr std::size_t huge_event_bytes = std::size_t{8} << 20;
        return lane_.profile.batch_bytes() >= huge_event_bytes * batch_.size();
      }

      // One event is recorded once anyway.
      bool launches_under_masks() const override { return !why_never_ && batch_.size() > 1 && !has_huge_events(); }

      Task execute() override {
        if (batch_.status.events_run(batch_.stage()) == 0) return {};
        NvtxRange const range(stage_.module->name.c_str());

        if (launches_under_masks()) {
          auto const obstacle = record_once(lane_, call());
          lane_.profile.note_recording(obstacle ? obstacle->reason : nullptr);
          if (!obstacle) return {};
          if (obstacle->lasts) why_never_ = obstacle->reason;
          if (batch_.verdicts.is_open(batch_.stage())) return step_behind_verdicts();
        } else if (why_never_) {
          lane_.profile.note_recording(why_never_);
        } else if (batch_.size() > 1) {
          lane_.profile.note_recording("its events are so large that this is faster");
        }
        lane_.contexts.step(0, batch_.size(), call());
        return {};
      }

      Task step_behind_verdicts() {
        co_await lane_.waits.device();
        lane_.contexts.step(0, batch_.size(), call());
      }

      Base const& module_;
      char const* why_never_;
    };

    [[maybe_unused]] bool const runs_event_modules =
        register_executor<Producer, EventExecutor<Producer, &Producer::produce>>() &&
        register_executor<Consumer, EventExecutor<Consumer, &Consumer::consume>>();
  }  // namespace
}  // namespace sluice::detail
