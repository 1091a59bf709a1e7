#include "HeterogeneousCore/Framework/src/stages/RecordOnce.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"

namespace sluice::detail {
  namespace {
    BatchRecorder::Events chosen_events(Batch& batch) {
      auto const stage = batch.stage();
      auto& once = batch.recorder.batch();
      BatchRecorder::Events events{0, batch.status.events_run(stage), nullptr, nullptr};
      auto const inherited = batch.verdicts.masks(stage);
      std::vector masks(inherited.begin(), inherited.end());
      if (!batch.status.has_all(stage)) {
        auto* const mask = once.staging<std::uint8_t>(batch.size());
        batch.status.write_mask(stage, mask);
        events.first = static_cast<Index>(std::find(mask, mask + batch.size(), 0) - mask);
        events.absent_on_host = mask;
        masks.push_back(once.upload(mask, batch.size()));
      }
      events.absent_on_device = once.join(masks);
      return events;
    }

    /// A product's size may lie in the module's scratch memory, which is about to go.
    struct KeptSize {
      int product;
      Capacity capacity;
      Index* counts;
    };

    std::vector<KeptSize> keep_sizes(Batch& batch) {
      auto& once = batch.recorder.batch();
      std::vector<KeptSize> kept;
      for (auto const* const output : batch.current().module->object->outputs) {
        if (!batch.store.has_columns(output->product)) {
          once.give_up("it leaves an output unmade", false);
        } else if (auto const size = batch.store.extent(output->product, all_events); is_on_device(size)) {
          batch.recorder.close_size(size);
          kept.push_back({output->product, capacity_of(size), once.keep_counts(size)});
        }
      }
      batch.recorder.check_open_sizes();
      return kept;
    }

    /// A column is downloaded whole, with the cells that no event uses. Left unwritten, those would drown the findings
    /// of compute-sanitizer's initcheck.
    void zero_sparse_downloads(Batch& batch) {
      auto& once = batch.recorder.batch();
      for (auto const* const output : batch.current().module->object->outputs) {
        bool const is_sparse = once.chosen().absent_on_device || batch.store.has_counts(output->product) ||
                               std::ranges::count(output->type.columns, ColumnShape::links, &Column::shape) > 0;
        if (!is_sparse) continue;
        for (int const slot : output->slots) {
          auto const column = batch.store.column(slot);
          if (!column || !batch.job.schedule.is_copied[slot] || column->bytes > max_index) continue;
          constexpr std::uint8_t zero = 0;
          once.prepare(
              [&] { batch.recorder.fill(column->addresses.base, static_cast<Index>(column->bytes), &zero, 1); });
        }
      }
    }

    void undo(Batch& batch) {
      batch.recorder.batch().abandon();
      batch.recorder.forget_open_sizes();
      batch.verdicts.forget_columns();
      batch.scratch().release();
      for (auto const* const output : batch.current().module->object->outputs) batch.store.unmake(*output);
    }
  }  // namespace

  char const* why_never_once(JobState const& job, Stage const& stage) {
    auto const& module = *stage.module->object;
    auto const& graph = *job.schedule.graph;
    auto const differs_on_host = [&](InputPort const* input) {
      if (input->product < 0 || (input->side == Side::device && input->type.form != ProductType::Form::object))
        return false;
      return input->chosen_columns ||
             kind_of(*graph.modules[graph.products[input->product].module].object) != "condition";
    };
    auto const is_on_host = [](OutputPort const* output) {
      return output->side == Side::host || output->type.form == ProductType::Form::object;
    };
    if (job.execution.debug) return "the job is being debugged";
    if (!job.execution.records_once) return "job.recording is per_event";
    if (std::ranges::any_of(module.inputs, differs_on_host)) return "it has an input that the host reads";
    if (std::ranges::any_of(module.outputs, is_on_host)) return "it has an output that the host makes";
    if (std::ranges::count(module.accumulators, Side::host, &AccumulatorPort::side) > 0)
      return "it has a HostAccumulator";
    if (kind_of(module) == "consumer" && module.accumulators.empty())
      return "it is a consumer without an accumulator, so it may have side effects";
    return nullptr;
  }

  std::optional<Obstacle> record_once(LaneContext& lane, std::function<void(ScopedContext&)> const& call) {
    auto& batch = lane.batch;
    auto& once = batch.recorder.batch();
    batch.begin_section();
    once.begin(chosen_events(batch));
    std::vector<KeptSize> kept;
    try {
      lane.contexts.step_once(call);
      kept = keep_sizes(batch);
    } catch (OutOfMemory const&) {
      if (!once.reason()) throw;
    } catch (...) {
      // Each event's own call tells whose failure it is.
      once.give_up("it threw an exception", false);
    }
    if (once.reason()) {
      undo(batch);
      return Obstacle{once.reason(), once.reason_lasts()};
    }
    if (batch.recorder.stream().device().capabilities().runs_device_code) zero_sparse_downloads(batch);
    once.commit();
    for (auto const& [product, capacity, counts] : kept) {
      auto const cells = once.cells({reinterpret_cast<std::byte*>(counts), nullptr, sizeof(Index)});
      batch.store.set_extent(product, Overflow::watched(extent_of(capacity, cells)));
      auto const* const on_host = download(batch.recorder, counts, batch.size() * sizeof(Index), alignof(Index));
      lane.downloads.expect_size(product, all_events, static_cast<Index const*>(on_host));
    }
    return std::nullopt;
  }
}  // namespace sluice::detail
