#include "HeterogeneousCore/Framework/src/stages/Executor.h"

namespace sluice::detail {
  namespace {
    /// The conditions were made behind the source, in the order of the input. This only gives them to the events.
    class ConditionExecutor final : public Executor {
     public:
      ConditionExecutor(LaneContext& lane, Stage const& stage, ConditionProducer const&) : Executor(lane, stage) {}

     private:
      Task execute() override {
        if (batch_.status.events_run(batch_.stage()) > 0) lane_.conditions.lend();
        lane_.profile.note_recording();
        return {};
      }
    };

    [[maybe_unused]] bool const runs_conditions = register_executor<ConditionProducer, ConditionExecutor>();
  }  // namespace
}  // namespace sluice::detail
