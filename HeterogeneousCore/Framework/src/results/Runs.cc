#include "HeterogeneousCore/Framework/src/results/Runs.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"
#include "HeterogeneousCore/Framework/src/results/Journal.h"

namespace sluice::detail {
  namespace {
    std::string when(std::string_view end, EventId const& event) {
      return event.has_run ? fmt::format(", at the {} of run {}", end, event.run) : "";
    }

    void begin_run(Stage const& stage, EventId const& first) {
      in_module(*stage.module, [&] { stage.module->object->begin_run(first); }, when("start", first));
    }

    void end_run(Stage const& stage, EventId const& last) {
      in_module(*stage.module, [&] { stage.module->object->end_run(last); }, when("end", last));
    }
  }  // namespace

  bool ends_in(Role role, Stage const& stage) {
    auto const& module = *stage.module->object;
    bool const is_gathered = (stage.writer && !stage.writer->writes_parts()) || !module.accumulators.empty() ||
                             !module.accumulator_readers.empty();
    return role == Role::whole || is_gathered == (role == Role::gather);
  }

  Runs::Runs(Schedule const& schedule, Role role, Journal* journal)
      : schedule_(schedule), role_(role), journal_(journal), last_serial_(schedule.stages.size()) {
    for (auto const& stage : schedule.stages) {
      bool const takes_part = ends_in(role, stage) || (role == Role::part && !stage.writer);
      if (takes_part && stage.module->object->may_have_run_hooks && !stage.is_serial) hooked_.push_back(&stage);
    }
    restart();
  }

  void Runs::restart() {
    last_admitted_ = last_committed_ = std::nullopt;
    std::ranges::fill(last_serial_, std::nullopt);
    for (auto* const accumulator : schedule_.accumulators) {
      accumulator->run_sums.assign(accumulator->words(), 0);
      accumulator->job_sums = accumulator->run_sums;
    }
  }

  void Runs::admit(RunSpan const& span) {
    if (auto const before = std::exchange(last_admitted_, span.last); before && same_run(*before, span.first)) return;
    std::scoped_lock const lock(hooks_);
    for (auto const* const stage : hooked_) {
      if (!stage->writer) begin_run(*stage, span.first);
    }
  }

  void Runs::enter_serial(std::size_t stage, RunSpan const& span) {
    auto const before = std::exchange(last_serial_[stage], span.last);
    if (before && same_run(*before, span.first)) return;
    if (before) end_run(schedule_.stages[stage], *before);
    begin_run(schedule_.stages[stage], span.first);
  }

  void Runs::enter_commit(RunSpan const& span) {
    if (!last_committed_ || !same_run(*last_committed_, span.first)) {
      end_committed_run();
      if (journal_) journal_->begin_run(span.first);
      for (auto const* const stage : hooked_) {
        if (stage->writer) begin_run(*stage, span.first);
      }
    }
    last_committed_ = span.last;
  }

  void Runs::end_committed_run() {
    if (!last_committed_) return;
    std::scoped_lock const lock(hooks_);
    for (auto* const accumulator : schedule_.accumulators) {
      auto& job = accumulator->job_sums;
      std::ranges::transform(job, accumulator->run_sums, job.begin(), std::plus());
    }
    if (journal_) journal_->end_run(*last_committed_, schedule_);
    for (auto const* const stage : hooked_) {
      if (ends_in(role_, *stage)) end_run(*stage, *last_committed_);
    }
    for (auto* const accumulator : schedule_.accumulators) std::ranges::fill(accumulator->run_sums, 0);
  }

  void Runs::finish() {
    for (std::size_t stage = 0; stage < last_serial_.size(); ++stage) {
      if (auto const& last = last_serial_[stage]) end_run(schedule_.stages[stage], *last);
    }
    end_committed_run();
  }
}  // namespace sluice::detail
