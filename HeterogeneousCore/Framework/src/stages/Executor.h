#pragma once

#include <memory>

#include "HeterogeneousCore/Framework/src/batch/LaneContext.h"

namespace sluice::detail {
  /// Takes a lane's batches through one stage. Each kind of module has one class, which `register_executor` makes
  /// known.
  class Executor {
   public:
    Executor(LaneContext& lane, Stage const& stage) : lane_(lane), batch_(lane.batch), stage_(stage) {}
    virtual ~Executor() = default;

    /// Chooses the stage's events, brings their inputs, calls `execute`, and sends the outputs on.
    Task run();

    /// The lane has other events from now on. Until then, a batch may hold some that the stage has seen.
    virtual void begin_claim() { seen_ = 0; }

   protected:
    /// Calls the module for the events that are present. Its inputs have arrived, and its accumulators are open.
    virtual Task execute() = 0;

    /// Whether `execute` can do without knowing what a filter on the device has decided.
    virtual bool launches_under_masks() const { return false; }

    /// Whether its launches leave out the events that have failed on the device. If not, the host must know those.
    virtual bool launches_under_guards() const { return true; }

    /// Takes the events that wait in a `co_await` to their end. `run` does so after `execute`.
    Task finish_events();

    /// Whether the batch ends the claim, so that a sequencer may let the next one pass.
    bool is_last_attempt() const { return batch_.first() + batch_.status.end() == batch_.claim().size; }

    /// How many of the batch's first events an earlier attempt has already shown to a module that `sees_events_once`.
    Index events_seen() const { return seen_ - batch_.first(); }

    LaneContext& lane_;
    Batch& batch_;
    Stage const& stage_;

   private:
    bool must_await_verdicts() const;
    bool must_await_inputs() const;

    Index seen_ = 0;
  };

  /// Gives an executor for the stage, or null if its module is of another kind.
  using MakeExecutor = std::unique_ptr<Executor> (*)(LaneContext&, Stage const&);

  /// For a static initialiser.
  bool register_executor(MakeExecutor make) noexcept;

  /// For modules that derive from `Base`. The executor is made from the lane, the stage and the module.
  template <class Base, class Type>
  bool register_executor() noexcept {
    return register_executor([](LaneContext& lane, Stage const& stage) -> std::unique_ptr<Executor> {
      auto* const module = dynamic_cast<Base*>(stage.module->object.get());
      return module ? std::make_unique<Type>(lane, stage, *module) : nullptr;
    });
  }

  std::unique_ptr<Executor> make_executor(LaneContext& lane, Stage const& stage);

  /// Calls a module with a whole batch. What it throws fails the job in the module's name, unless a retry may help.
  template <class Call>
  void call_for_batch(Stage const& stage, Call call) {
    try {
      call();
    } catch (OutOfMemory const&) {
      throw;
    } catch (DeviceError const&) {
      throw;
    } catch (...) {
      throw Error("module '{}': {}", stage.module->name, current_exception_text());
    }
  }
}  // namespace sluice::detail
