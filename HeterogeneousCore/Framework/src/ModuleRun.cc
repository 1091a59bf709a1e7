#include "HeterogeneousCore/Framework/src/ModuleRun.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  template <class Step>
  void ModuleRun::step_event(Stage const& stage, Index event, Step step) {
    auto& ctx = contexts_[event];
    batch_->recorder.begin_event(event);
    try {
      step(ctx);
      auto& suspension = ctx.suspension_;
      if (suspension.thrown) std::rethrow_exception(std::exchange(suspension.thrown, nullptr));
      if (suspension.waiting && suspension.commands() != suspension.commands_when_suspended) throw_nested_await();
    } catch (...) {
      batch_->recorder.discard_event();
      batch_->fail_by_exception(event, stage.module->name);
    }
    if (ctx.suspension_.waiting) suspended_ = true;
  }

  void ModuleRun::start(Stage const& stage, Arena& scratch, std::vector<std::string>& parts) {
    auto& batch = *batch_;
    while (std::ssize(contexts_) < batch.live) {
      contexts_.emplace_back(batch.recorder, batch.store, static_cast<Index>(contexts_.size()));
    }
    if (stage.writer) return format(stage, parts);
    batch.recorder.begin_section(stage.module->name, &scratch);
    for (Index event = 0; event < batch.live; ++event) {
      step_event(stage, event, [&](ScopedContext& ctx) {
        if (stage.producer) {
          stage.producer->produce(ctx);
        } else {
          stage.consumer->consume(ctx);
        }
      });
    }
  }

  // A device's batch is large, and a short job has few, so one thread for each would leave the others idle.
  void ModuleRun::format(Stage const& stage, std::vector<std::string>& parts) {
    constexpr Index fewest_events_in_part = 16;
    std::size_t const events = batch_->live;
    std::size_t const count = std::clamp(batch_->live / fewest_events_in_part, 1, thread_count());
    if (parts.size() < count) parts.resize(count);
    for (auto& part : parts) part.clear();
    std::mutex failing;
    parallel_for_each(count, [&](std::size_t part) {
      // A local, since neighbouring strings share a cache line.
      auto bytes = std::move(parts[part]);
      auto event = events * part / count;
      try {
        for (; event < events * (part + 1) / count; ++event) stage.writer->format(contexts_[event], bytes);
      } catch (...) {
        std::scoped_lock const lock(failing);
        batch_->fail(static_cast<Index>(event), stage.module->name, current_exception_text());
      }
      parts[part] = std::move(bytes);
    });
  }

  void ModuleRun::resume(Stage const& stage, Arena& scratch) {
    suspended_ = false;
    batch_->recorder.begin_section(stage.module->name, &scratch);
    for (Index event = 0; event < std::ssize(contexts_); ++event) {
      auto const waiting = std::exchange(contexts_[event].suspension_.waiting, nullptr);
      if (!waiting) continue;
      if (event < batch_->live) {
        step_event(stage, event, [&](ScopedContext&) { waiting.resume(); });
      } else {
        waiting.destroy();
      }
    }
  }

  void ModuleRun::abandon() noexcept {
    suspended_ = false;
    for (auto& ctx : contexts_) {
      if (auto const waiting = std::exchange(ctx.suspension_.waiting, nullptr)) waiting.destroy();
    }
  }
}  // namespace sluice::detail
