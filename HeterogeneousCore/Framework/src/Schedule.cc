#include "HeterogeneousCore/Framework/src/Schedule.h"

#include "HeterogeneousCore/Framework/src/ModuleOrder.h"

namespace sluice::detail {
  namespace {
    class Planner {
     public:
      Planner(Schedule& schedule, bool one_memory) : schedule_(schedule), one_memory_(one_memory) {}

      void add_stage(PipelineModule const& module) {
        auto* const object = module.object.get();
        auto& stage = schedule_.stages.emplace_back();
        stage.module = &module;
        stage.producer = dynamic_cast<Producer const*>(object);
        stage.consumer = dynamic_cast<Consumer const*>(object);
        stage.writer = dynamic_cast<Writer*>(object);
        for (auto* const input : object->inputs) plan_input(*input);
        for (auto* const output : object->outputs) {
          made_at_[output->product] = now();
          output->slots.clear();
          for (std::size_t i = 0; i < output->columns.size(); ++i) output->slots.push_back(new_slot(output->side));
        }
      }

      /// Pinned slots stay until the batch ends: freeing one with work in flight would cost an event.
      void plan_releases() {
        for (std::size_t slot = 0; slot < last_use_.size(); ++slot) {
          if (schedule_.slot_sides[slot] == Side::host) continue;
          schedule_.stages[last_use_[slot]].releases.push_back(static_cast<int>(slot));
        }
      }

     private:
      std::size_t now() const { return schedule_.stages.size() - 1; }

      int new_slot(Side side) {
        schedule_.slot_sides.push_back(one_memory_ ? Side::device : side);
        last_use_.push_back(now());
        return static_cast<int>(last_use_.size() - 1);
      }

      void plan_input(InputPort& input) {
        for (int const product : products_of(input)) {
          bool const from_device = schedule_.pipeline->products[product].port->side == Side::device;
          if (input.side == Side::host && from_device && made_at_[product] >= last_wait_) {
            schedule_.stages.back().waits = true;
            last_wait_ = now();
          }
        }
        input.slots.clear();
        for (auto const& binding : schedule_.pipeline->bindings.at(&input)) {
          int const slot = slot_for(binding, input.columns[input.slots.size()], input.side);
          last_use_[slot] = now();
          input.slots.push_back(slot);
        }
      }

      int slot_for(Binding const& binding, Column const& wanted, Side side) {
        auto& stages = schedule_.stages;
        if (!binding.column) {
          return stages.back().before.emplace_back(Transfer{binding.product, &wanted, std::nullopt, new_slot(side)}).to;
        }
        auto const& made = *schedule_.pipeline->products[binding.product].port;
        int const original = made.slots[*binding.column];
        if (one_memory_ || made.side == side) return original;
        if (!copy_of_.contains(original)) {
          // Uploads come as late and downloads as early as they can, so that device memory is held briefly.
          auto& transfers = side == Side::device ? stages.back().before : stages[made_at_[binding.product]].downloads;
          transfers.push_back({binding.product, &wanted, original, copy_of_[original] = new_slot(side)});
        }
        return copy_of_[original];
      }

      Schedule& schedule_;
      bool one_memory_;
      std::map<int, std::size_t> made_at_;
      std::map<int, int> copy_of_;
      std::vector<std::size_t> last_use_;
      std::size_t last_wait_ = 0;
    };
  }  // namespace

  Schedule::Schedule(Pipeline const& modules, bool one_memory) : pipeline(&modules) {
    Planner planner(*this, one_memory);
    for (auto const module : module_order(modules)) planner.add_stage(modules.modules[module]);
    planner.plan_releases();
  }
}  // namespace sluice::detail
