#pragma once

#include <deque>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"
#include "HeterogeneousCore/Framework/src/batch/LaneWatch.h"

namespace sluice::detail {
  /// A `ScopedContext` for each event of a batch. It takes them through a module, each to its end or to its next
  /// `co_await`.
  class EventContexts {
   public:
    explicit EventContexts(Batch& batch) : batch_(batch), of_all_(batch, all_events) {}

    ScopedContext& at(Index event) {
      while (std::ssize(contexts_) <= event) contexts_.emplace_back(batch_, static_cast<Index>(contexts_.size()));
      return contexts_[event];
    }

    /// Calls `call(ctx)` for the present stage's events in that range. What it throws fails the event.
    template <class Call>
    void step(Index first, Index end, Call call) {
      batch_.begin_section();
      batch_.status.for_each(batch_.stage(), first, end, [&](Index event) { step_event(event, call); });
    }

    /// Calls it once, with a context that stands for all events, and throws what it throws.
    template <class Call>
    void step_once(Call call) {
      call(of_all_);
      if (auto const waiting = std::exchange(of_all_.suspension_.waiting, nullptr)) waiting.destroy();
      if (auto const thrown = std::exchange(of_all_.suspension_.thrown, nullptr)) std::rethrow_exception(thrown);
    }

    /// Whether any event waits for the device.
    bool are_suspended() const { return are_suspended_; }

    /// Call when the stream has run all that was recorded.
    void resume() {
      are_suspended_ = false;
      batch_.begin_section();
      for (Index event = 0; event < batch_.size() && event < std::ssize(contexts_); ++event) {
        auto const waiting = std::exchange(contexts_[event].suspension_.waiting, nullptr);
        if (!waiting) continue;
        if (batch_.status.is_alive(event)) {
          step_event(event, [&](ScopedContext&) { waiting.resume(); });
        } else {
          waiting.destroy();
        }
      }
    }

    /// Destroys the events that wait. Call when the stream has drained or faulted.
    void abandon() noexcept {
      are_suspended_ = false;
      for (auto& ctx : contexts_) {
        if (auto const waiting = std::exchange(ctx.suspension_.waiting, nullptr)) waiting.destroy();
      }
    }

    /// Calls a module's own code, for one event or for `all_events`.
    template <class Call>
    void call_module(Index event, Call call) {
      if (watch) [[unlikely]] {
        return watch->run_module(event, call);
      }
      call();
    }

    std::optional<LaneWatch> watch;  ///< In the watched run of a verification.

   private:
    template <class Call>
    void step_event(Index event, Call call) {
      auto& ctx = at(event);
      batch_.recorder.begin_event(event);
      try {
        call_module(event, [&] { call(ctx); });
        auto& suspension = ctx.suspension_;
        if (suspension.thrown) std::rethrow_exception(std::exchange(suspension.thrown, nullptr));
        if (suspension.waiting && suspension.commands() != suspension.commands_when_suspended) throw_nested_await();
      } catch (...) {
        batch_.recorder.discard_event();
        batch_.fail_by_exception(event);
      }
      if (ctx.suspension_.waiting) are_suspended_ = true;
    }

    Batch& batch_;
    std::deque<ScopedContext> contexts_;
    ScopedContext of_all_;
    bool are_suspended_ = false;
  };
}  // namespace sluice::detail
