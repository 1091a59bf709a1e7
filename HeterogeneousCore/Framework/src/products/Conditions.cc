#include "HeterogeneousCore/Framework/src/products/Conditions.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/src/products/Carry.h"

namespace sluice::detail {
  ConditionSet::ConditionSet(Schedule const& schedule, std::deque<ConditionUploader>& uploaders)
      : schedule_(schedule),
        uploaders_(uploaders),
        host_(schedule.slot_sides, schedule.graph->products.size()),
        copies_(uploaders.size()) {}

  void ConditionSet::drop_device_copies() noexcept {
    for (std::size_t device = 0; device < copies_.size(); ++device) {
      std::scoped_lock const lock(uploaders_[device].mutex);
      copies_[device] = {};
    }
  }

  ConditionSet::OnDevice ConditionSet::on_device(Transfer const& transfer, std::size_t device) {
    auto& uploader = uploaders_[device];
    auto& recorder = uploader.recorder;
    std::scoped_lock const lock(uploader.mutex);
    auto& [store, ready] = copies_[device];
    if (!store) {
      store = std::make_unique<ProductStore>(recorder, schedule_.slot_sides, schedule_.graph->products.size());
      store->reset(1);
    }
    if (!ready.contains(transfer.to)) {
      store->borrow(*schedule_.graph->products[transfer.product].port, 0, on_host());
      recorder.begin_batch(1);
      try {
        carry_from_unpinned(transfer, *store, recorder);
        recorder.issue();
      } catch (...) {
        store->arena(transfer.to).release();
        recorder.end_batch();
        throw;
      }
      recorder.end_batch();
      ready[transfer.to] = recorder.stream().record();
      ++uploader.uploads;
    }
    return {store->address(transfer.to, 0), ready[transfer.to]};
  }

  std::shared_ptr<ConditionSet> const& Conditions::find(std::size_t stage, EventId const& event) {
    auto& [current, in_use, ranges_made] = modules_[stage];
    if (current && current->validity.contains(event)) return current;
    current.reset();
    std::erase_if(in_use, [](auto const& set) { return set.expired(); });
    for (auto const& candidate : in_use) {
      if (auto set = candidate.lock(); set && set->validity.contains(event)) return current = std::move(set);
    }
    current = make(schedule_.stages[stage], event);
    in_use.push_back(current);
    ++ranges_made;
    return current;
  }

  void Conditions::evict() {
    for (auto const& module : modules_) {
      for (auto const& candidate : module.in_use) {
        if (auto const set = candidate.lock()) set->drop_device_copies();
      }
    }
    for (auto& uploader : uploaders) {
      std::scoped_lock const lock(uploader.mutex);
      uploader.memory.release();
    }
  }

  void Conditions::fill_in(Report& report) const {
    for (std::size_t stage = 0; stage < modules_.size(); ++stage) {
      if (schedule_.stages[stage].condition) report.modules[stage].events = modules_[stage].ranges_made;
    }
    for (auto const& uploader : uploaders) {
      report.condition_uploads += uploader.uploads;
      report.counts += uploader.recorder.counts();
    }
  }

  std::shared_ptr<ConditionSet> Conditions::make(Stage const& stage, EventId const& event) {
    auto set = std::make_shared<ConditionSet>(schedule_, uploaders);
    auto& store = set->on_host();
    store.ids().reset(1, event.place);
    store.ids().set(0, event);
    for (auto const maker : stage.makers) {
      for (auto const* const output : schedule_.stages[maker].module->object->outputs) {
        store.borrow(*output, 0, modules_[maker].current->on_host());
      }
    }
    for (auto const& fallback : stage.before) fill_with_fallback(fallback, store, 0, nullptr);

    ConditionContext ctx(store);
    auto& [first, last] = set->validity = stage.condition->produce(ctx);
    if (!set->validity.contains(event)) {
      throw Error("its conditions hold from run {}, event {} to run {}, event {}, which leaves this event out",
                  first.run, first.number, last.run, last.number);
    }
    for (auto const* const output : stage.condition->outputs) {
      if (!store.is_made(output->product, 0)) throw Error("product '{}' was not made", output->name);
    }
    for (auto const maker : stage.makers) {
      first = std::max(first, modules_[maker].current->validity.first);
      last = std::min(last, modules_[maker].current->validity.last);
    }
    return set;
  }
}  // namespace sluice::detail
