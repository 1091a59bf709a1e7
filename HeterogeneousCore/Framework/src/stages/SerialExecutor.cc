#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "HeterogeneousCore/Framework/src/stages/Executor.h"

namespace sluice::detail {
  namespace {
    /// For modules that see one event at a time, in the order of the input.
    template <class Base, void (Base::*Call)(ScopedContext&)>
    class SerialExecutor final : public Executor {
     public:
      SerialExecutor(LaneContext& lane, Stage const& stage, Base& module) : Executor(lane, stage), module_(module) {}

      void begin_claim() override {
        Executor::begin_claim();
        started_ = 0;
      }

     private:
      Task execute() override {
        auto& job = batch_.job;
        co_await lane_.waits.enter(job.sequencers[batch_.stage()], batch_.claim().number);
        if (stage_.forbids_repeat) refuse_repeat();
        lane_.profile.note_recording("it is serial");
        auto const native_calls = batch_.recorder.native_calls();
        // A run's events must all have ended before the module is told of the next run.
        for (auto const& slice : batch_.results.attempt()) {
          if (slice.end <= events_seen() || slice.first >= batch_.status.end()) continue;
          if (module_.may_have_run_hooks) job.runs.enter_serial(batch_.stage(), slice.span);
          step(slice);
          if (lane_.contexts.are_suspended()) co_await finish_events();
        }
        // Its native calls are part of it, and must be over before another lane has its turn.
        if (batch_.recorder.native_calls() != native_calls) co_await lane_.waits.device();
        lane_.waits.leave(is_last_attempt());
      }

      void step(BatchResults::RunSlice const& slice) {
        NvtxRange const range(stage_.module->name.c_str());
        lane_.contexts.step(slice.first, slice.end, [&](ScopedContext& ctx) { (module_.*Call)(ctx); });
      }

      void refuse_repeat() {
        if (std::exchange(started_, batch_.first() + batch_.status.end()) <= batch_.first()) return;
        auto const& skipped = batch_.claim().skipped;
        throw Error(
            "module '{}' is serial, and would see the events from place {} again, because {}; if it carries nothing "
            "from "
            "one event to the next, have its `may_repeat_events` return true",
            stage_.module->name, batch_.claim().first_place + batch_.first(),
            skipped.empty() ? "memory ran out"
                            : "one that had added to a result was skipped: " + skipped.rbegin()->second.failure);
      }

      Base& module_;
      Index started_ = 0;  ///< It has begun on the claim's events before this one.
    };

    [[maybe_unused]] bool const runs_serial_modules =
        register_executor<SerialProducer, SerialExecutor<SerialProducer, &SerialProducer::produce>>() &&
        register_executor<SerialConsumer, SerialExecutor<SerialConsumer, &SerialConsumer::consume>>();
  }  // namespace
}  // namespace sluice::detail
