#include "HeterogeneousCore/Framework/src/ModuleRun.h"

#include <utility>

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

  void ModuleRun::start(Stage const& stage, Arena& scratch, std::string& bytes) {
    auto& batch = *batch_;
    while (std::ssize(contexts_) < batch.live) {
      contexts_.emplace_back(batch.recorder, batch.store, static_cast<Index>(contexts_.size()));
    }
    batch.recorder.begin_section(stage.module->name, &scratch);
    for (Index event = 0; event < batch.live; ++event) {
      step_event(stage, event, [&](ScopedContext& ctx) {
        if (stage.producer) {
          stage.producer->produce(ctx);
        } else if (stage.consumer) {
          stage.consumer->consume(ctx);
        } else {
          stage.writer->format(ctx, bytes);
        }
      });
    }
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
