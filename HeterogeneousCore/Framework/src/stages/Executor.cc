#include "HeterogeneousCore/Framework/src/stages/Executor.h"

#include <algorithm>

#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"

namespace sluice::detail {
  namespace {
    std::vector<MakeExecutor>& executor_kinds() {
      static std::vector<MakeExecutor> kinds;
      return kinds;
    }
  }  // namespace

  bool register_executor(MakeExecutor make) noexcept {
    executor_kinds().push_back(make);
    return true;
  }

  std::unique_ptr<Executor> make_executor(LaneContext& lane, Stage const& stage) {
    for (auto const make : executor_kinds()) {
      if (auto executor = make(lane, stage)) return executor;
    }
    throw Error("module '{}' is of a kind for which nothing calls `register_executor`", stage.module->name);
  }

  bool Executor::must_await_verdicts() const {
    auto const& verdicts = batch_.verdicts;
    if (!verdicts.any_open()) return false;
    // A failure that is learnt late repeats the batch, which a serial module may forbid.
    bool const may_go_on =
        launches_under_masks() && !(batch_.job.execution.skips_failed_events && batch_.job.schedule.has_serial_stages);
    return std::ranges::any_of(stage_.makers, [&](auto maker) {
      return verdicts.is_open(maker) &&
             !(may_go_on && verdicts.is_on_device(maker) && std::ranges::binary_search(stage_.required, maker));
    });
  }

  bool Executor::must_await_inputs() const {
    auto const is_pending = [&](std::size_t maker) { return !lane_.downloads.has_received(maker); };
    return std::ranges::any_of(stage_.awaited, is_pending) || std::ranges::any_of(stage_.sized, [&](auto const& sized) {
             return is_pending(sized.second) && batch_.store.has_counts(sized.first);
           });
  }

  Task Executor::finish_events() {
    while (lane_.contexts.are_suspended()) {
      co_await lane_.waits.device();
      NvtxRange const range(stage_.module->name.c_str());
      lane_.contexts.resume();
    }
  }

  Task Executor::run() {
    auto const stage = batch_.stage();
    if (must_await_verdicts() || (!launches_under_guards() && batch_.recorder.may_have_failures()))
      co_await lane_.waits.device();
    if (batch_.verdicts.any_open()) batch_.verdicts.inherit();
    if (stage_.sees_events_once) batch_.status.leave_out_first(stage, events_seen());
    batch_.status.choose(stage, stage_.required);

    // Conditions find their own inputs when they are made.
    bool const downloads = !stage_.condition && lane_.transfers.before();
    if ((downloads || must_await_inputs()) && batch_.status.events_run(stage) > 0) co_await lane_.waits.device();

    bool const accumulates = !stage_.module->object->accumulators.empty();
    if (accumulates) {
      batch_.begin_section();
      batch_.note_results();
      batch_.results.open_accumulators(stage_, batch_.recorder);
    }
    auto& watch = lane_.contexts.watch;
    if (watch) watch->begin_stage();
    co_await execute();
    if (lane_.contexts.are_suspended()) co_await finish_events();
    if (accumulates) {
      batch_.begin_section();
      batch_.results.close_accumulators(batch_.recorder);
    }
    if (stage_.sees_events_once) {
      seen_ = std::max(seen_, batch_.first() + batch_.status.end());
      lane_.profile.keep_stage(stage);
    }
    batch_.verdicts.settle();
    lane_.transfers.after();
    if (!lane_.digests) co_return;
    co_await lane_.waits.device();
    if (watch) watch->end_stage();
    if (lane_.digests->download()) co_await lane_.waits.device();
    lane_.digests->settle();
  }
}  // namespace sluice::detail
