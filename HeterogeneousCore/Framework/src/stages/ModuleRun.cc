#include "HeterogeneousCore/Framework/src/stages/ModuleRun.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  template <class Step>
  void ModuleRun::step_event(Index event, Step step) {
    auto& ctx = contexts_[event];
    batch_.recorder.begin_event(event);
    try {
      step(ctx);
      auto& suspension = ctx.suspension_;
      if (suspension.thrown) std::rethrow_exception(std::exchange(suspension.thrown, nullptr));
      if (suspension.waiting && suspension.commands() != suspension.commands_when_suspended) throw_nested_await();
    } catch (...) {
      batch_.recorder.discard_event();
      batch_.fail_by_exception(event, batch_.stage);
    }
    if (ctx.suspension_.waiting) suspended_ = true;
  }

  template <class Step>
  void ModuleRun::step_events(Index first, Index end, Step step) {
    batch_.begin_section();
    batch_.for_each_event(first, end, [&](Index event) { step_event(event, step); });
  }

  void ModuleRun::start(Index first_new) {
    while (std::ssize(contexts_) < batch_.size) contexts_.emplace_back(batch_, static_cast<Index>(contexts_.size()));
    auto const& stage = batch_.current();
    if (stage.producer) {
      step_events(batch_.first, batch_.end,
                  [producer = stage.producer](ScopedContext& ctx) { producer->produce(ctx); });
    } else if (stage.consumer) {
      step_events(batch_.first, batch_.end,
                  [consumer = stage.consumer](ScopedContext& ctx) { consumer->consume(ctx); });
    } else if (stage.batch_producer) {
      produce_together();
    } else if (stage.device_source) {
      auto batch = whole_batch();
      stage.device_source->load(batch);
    } else if (stage.device_writer) {
      auto batch = whole_batch();
      formatter_ = stage.device_writer->encode(batch);
      suspended_ = true;
    } else if (stage.writer) {
      format(std::bind_front(&Writer::format, stage.writer));
    } else {
      auto const all = batch_.results.attempt();
      serial_stretches_ = {std::ranges::upper_bound(all, first_new, {}, &BatchResults::Stretch::end), all.end()};
      start_serial_stretches();
    }
  }

  BatchContext ModuleRun::whole_batch() {
    batch_.begin_section();
    return {batch_.recorder, [this](BatchContext::Step const& step) {
              step_events(batch_.first, batch_.end, std::cref(step));
              batch_.begin_section();
            }};
  }

  void ModuleRun::produce_together() {
    std::vector<ScopedContext*> events;
    batch_.for_each_event([&](Index event) { events.push_back(&contexts_[event]); });
    if (events.empty()) return;
    batch_.recorder.issue();
    batch_.begin_section();
    auto const failures = batch_.current().batch_producer->produce(events, batch_.recorder.stream());
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (auto const& failure = failures[i]) batch_.fail(events[i]->event_, batch_.stage, *failure);
    }
  }

  // A run's events must all have ended before the module is told of the next run.
  void ModuleRun::start_serial_stretches() {
    auto const& stage = batch_.current();
    for (; !serial_stretches_.empty() && !suspended_; serial_stretches_ = serial_stretches_.subspan(1)) {
      auto const& stretch = serial_stretches_.front();
      if (stretch.first >= batch_.end) continue;
      if (stage.module->object->may_have_run_hooks) batch_.job.runs.enter_serial(batch_.stage, stretch.span);
      step_events(stretch.first, stretch.end, [&](ScopedContext& ctx) {
        stage.serial_producer ? stage.serial_producer->produce(ctx) : stage.serial_consumer->consume(ctx);
      });
    }
  }

  // A device's batch is large, and a short job has few, so one thread for each would leave the others idle.
  void ModuleRun::format(DeviceWriter::Formatter const& formatter) {
    struct Part {
      Index first;
      Index end;
      std::string* bytes;
    };
    constexpr Index fewest_events_in_part = 16;
    std::vector<Part> parts;
    for (auto& stretch : batch_.results.attempt()) {
      std::int64_t const events = stretch.end - stretch.first;
      auto const count = std::clamp<std::int64_t>(events / fewest_events_in_part, 1, thread_count());
      auto& written = stretch.written[batch_.stage];
      if (std::ssize(written) < count) written.resize(count);
      auto const border = [&](std::int64_t part) { return stretch.first + static_cast<Index>(events * part / count); };
      for (std::int64_t part = 0; part < count; ++part)
        parts.push_back({border(part), border(part + 1), &written[part]});
    }
    std::mutex failing;
    std::map<Index, std::string> failures;
    parallel_for_each(parts.size(), [&](std::size_t part) {
      // A local, since neighbouring strings share a cache line.
      auto bytes = std::move(*parts[part].bytes);
      batch_.for_each_event(parts[part].first, parts[part].end, [&](Index event) {
        auto const before = bytes.size();
        try {
          formatter(contexts_[event], bytes);
        } catch (...) {
          bytes.resize(before);
          std::scoped_lock const lock(failing);
          failures[event] = current_exception_text();
        }
      });
      *parts[part].bytes = std::move(bytes);
    });
    for (auto const& [event, cause] : failures) batch_.fail(event, batch_.stage, cause);
  }

  void ModuleRun::resume() {
    suspended_ = false;
    if (formatter_) return format(std::exchange(formatter_, nullptr));
    batch_.begin_section();
    for (Index event = batch_.first; event < batch_.size; ++event) {
      auto const waiting = std::exchange(contexts_[event].suspension_.waiting, nullptr);
      if (!waiting) continue;
      if (batch_.is_alive(event)) {
        step_event(event, [&](ScopedContext&) { waiting.resume(); });
      } else {
        waiting.destroy();
      }
    }
    start_serial_stretches();
  }

  void ModuleRun::abandon() noexcept {
    suspended_ = false;
    serial_stretches_ = {};
    formatter_ = nullptr;
    for (auto& ctx : contexts_) {
      if (auto const waiting = std::exchange(ctx.suspension_.waiting, nullptr)) waiting.destroy();
    }
  }
}  // namespace sluice::detail
