#include "HeterogeneousCore/Framework/src/batch/Batch.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  Batch::Batch(JobState& job_state, std::size_t device_place, Recorder& lane_recorder,
               std::deque<Account>& lane_accounts)
      : job(job_state),
        schedule(job.schedule),
        device(device_place),
        recorder(lane_recorder),
        accounts(lane_accounts),
        store(recorder, schedule.slot_sides, schedule.graph->products.size(), job.execution.debug),
        results(job) {
    for (std::size_t i = 0; i < schedule.stages.size(); ++i) states.emplace_back(recorder);
  }

  void Batch::start(Index events) {
    size = limit_ = events;
    first = end = 0;
    failure.reset();
    pinned_fault.reset();
    skipped.clear();
    results.clear();
    absent_.assign(states.size() * size, 0);
  }

  void Batch::begin_attempt(Index events) {
    SLUICE_ASSERT(events > 0 && first >= 0 && first <= limit_ && limit_ <= size);
    end = first + std::min(events, limit_ - first);
    stage = 0;
    verdicts.clear();
    has_results = is_spoilt = false;
    for (std::size_t i = 0; i < states.size(); ++i) {
      auto& state = states[i];
      if (state.lacks_events && i > 0) std::fill_n(row(i), size, 0);
      state.lacks_events = state.undecided = false;
      state.events_run = state.rejected = 0;
    }
    store.reset(size);
    for (int const slot : schedule.transferred_slots) std::fill_n(&store.address(slot, 0), size, nullptr);
  }

  void Batch::choose_events() {
    auto& state = states[stage];
    for (auto const maker : current().required) {
      if (!states[maker].lacks_events) continue;
      state.lacks_events = true;
      std::transform(row(stage) + first, row(stage) + end, row(maker) + first, row(stage) + first, std::bit_or());
    }
    state.events_run = end - first;
    if (!state.lacks_events && skipped.empty()) return;
    state.events_run = 0;
    for_each_event([&](Index) { ++state.events_run; });
  }

  void Batch::pass_over(Index event) {
    if (event <= first) return;
    states[stage].lacks_events = true;
    std::fill_n(row(stage), event, 1);
  }

  void Batch::reject(std::size_t of_stage, Index event) {
    if (!is_present(of_stage, event)) return;
    row(of_stage)[event] = 1;
    states[of_stage].lacks_events = true;
    ++states[of_stage].rejected;
    for (auto const* const output : schedule.stages[of_stage].module->object->outputs)
      store.withdraw(output->product, event);
  }

  std::string Batch::describe(Index event, std::size_t of_stage, std::string_view cause) {
    auto const& id = store.id(event);
    std::string origin;
    if (id.input < job.inputs.size()) {
      auto const& file = job.inputs[id.input];
      origin = id.line > 0 ? fmt::format(" ({}:{})", file, id.line) : fmt::format(" ({})", file);
    }
    return fmt::format("module '{}', {}event {}{}: {}", schedule.stages[of_stage].module->name,
                       id.has_run ? fmt::format("run {}, ", id.run) : "", id.number, origin, cause);
  }

  void Batch::fail(Index event, std::size_t of_stage, std::string_view cause) {
    if (!is_alive(event)) return;
    if (job.execution.skips_failed_events) {
      skipped[event] = describe(event, of_stage, cause);
      absent_[event] = 1;
      is_spoilt |= has_results;
    } else {
      failure = describe(event, of_stage, cause);
      end = limit_ = event;
    }
  }

  void Batch::fail_by_exception(Index event, std::size_t of_stage) {
    try {
      throw;
    } catch (OutOfMemory const&) {
      throw;
    } catch (DeviceError const& error) {
      // Only this event's command was running.
      if (job.execution.debug) pinned_fault = describe(event, of_stage, error.what());
      throw;
    } catch (...) {
      fail(event, of_stage, current_exception_text());
    }
  }
}  // namespace sluice::detail
