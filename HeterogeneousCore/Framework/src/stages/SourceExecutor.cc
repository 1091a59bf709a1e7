#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Framework/src/stages/Executor.h"

namespace sluice::detail {
  namespace {
    /// Has the claim fill the batch, cuts that into runs, and finds their conditions.
    class SourceExecutor final : public Executor {
     public:
      SourceExecutor(LaneContext& lane, Stage const& stage, Source const&) : Executor(lane, stage) {}

     private:
      Task execute() override {
        fill();
        cut_into_runs();
        bool const has_new_events = batch_.job.schedule.orders_batches && lane_.conditions.has_new_events();
        return has_new_events ? find_conditions() : Task();
      }

      void fill() {
        NvtxRange const range(stage_.module->name.c_str());
        BatchContext context(lane_, 0, batch_.size());
        call_for_batch(stage_, [&] { batch_.claim().claim->fill_batch(batch_.first(), context); });
        auto const& outputs = stage_.module->object->outputs;
        bool const is_whole =
            std::ranges::all_of(outputs, [&](auto const* port) { return batch_.store.has_columns(port->product); });
        lane_.profile.note_recording(is_whole ? nullptr : "it fills its events one by one");
      }

      void cut_into_runs() {
        auto& results = batch_.results;
        auto& ids = batch_.store.ids();
        Index const end = batch_.status.end();
        if (!batch_.job.schedule.has_run_hooks || (ids.has_one_run() && batch_.status.has_all(0))) {
          auto& only = results.add_slice(0, ids[0]);
          only.end = end;
          only.span.last = ids[batch_.size() - 1];
          return;
        }
        BatchResults::RunSlice* slice = nullptr;
        for (Index event = 0; event < end; ++event) {
          // One that an earlier attempt has skipped still belongs to its run.
          auto const id =
              batch_.status.is_alive(event) ? ids[event] : batch_.claim().skipped.at(batch_.first() + event).id;
          if (!id) continue;
          if (!slice || !same_run(slice->span.first, *id)) slice = &results.add_slice(event, *id);
          slice->end = event + 1;
          slice->span.last = *id;
        }
      }

      Task find_conditions() {
        lane_.profile.charge(0);
        co_await lane_.waits.enter(batch_.job.sequencers.front(), batch_.claim().number);
        lane_.conditions.find([&](std::size_t stage) { lane_.profile.charge(stage); });
        lane_.waits.leave(is_last_attempt());
      }
    };

    [[maybe_unused]] bool const runs_sources = register_executor<Source, SourceExecutor>();
  }  // namespace
}  // namespace sluice::detail
