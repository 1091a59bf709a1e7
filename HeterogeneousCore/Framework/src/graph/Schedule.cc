#include "HeterogeneousCore/Framework/src/graph/Schedule.h"
#include "HeterogeneousCore/Framework/interface/BatchConsumer.h"
#include "HeterogeneousCore/Framework/interface/BatchProducer.h"
#include "HeterogeneousCore/Framework/interface/Serial.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

#include <algorithm>
#include <set>

namespace sluice::detail {
  namespace {
    /// FNV-1a. Random numbers depend on it, so it never changes.
    std::uint64_t hash_of(std::string_view name) {
      std::uint64_t hash = 0xcbf29ce484222325;
      for (unsigned char const byte : name) hash = (hash ^ byte) * 0x100000001b3;
      return hash;
    }

    void drop_repeats(std::vector<std::size_t>& stages) {
      std::ranges::sort(stages);
      stages.erase(std::ranges::unique(stages).begin(), stages.end());
    }

    class Planner {
     public:
      Planner(Schedule& schedule, bool one_memory) : schedule_(schedule), one_memory_(one_memory) {}

      void add_stage(std::size_t module_number) {
        auto const& module = schedule_.graph->modules[module_number];
        auto* const object = module.object.get();
        auto& stage = schedule_.stages.emplace_back();
        stage_of_[module_number] = now();
        stage.module = &module;
        stage.condition = dynamic_cast<ConditionProducer*>(object);
        stage.writer = dynamic_cast<Writer*>(object);
        stage.random_key = hash_of(module.name);
        stage.sees_events_once = kind_of(*object) == "consumer" && object->accumulators.empty() &&
                                 std::ranges::count(object->inputs, Side::device, &InputPort::side) == 0;
        auto const* const serial = dynamic_cast<SerialModule const*>(object);
        stage.is_serial = serial != nullptr;
        stage.forbids_repeat = serial && !stage.sees_events_once && !serial->may_repeat_events();
        plan_dependencies(stage);
        plan_runs(stage);
        for (auto* const input : object->inputs) plan_input(*input);
        for (auto* const output : object->outputs) {
          output->slots.resize(output->type.form == ProductType::Form::table ? output->type.columns.size() : 1);
          output->is_read.assign(output->slots.size(), false);
          for (int& slot : output->slots) slot = new_slot(output->side, stage);
        }
      }

      void plan_releases() {
        // What an ungated module reads on the host comes down as early as it can, so that device memory is held
        // briefly. The rest waits for its reader, which may want only a few events.
        for (auto const& stage : schedule_.stages) {
          for (auto const& transfer : stage.before) {
            if (!transfer.from || downloaded_early_.contains(transfer.to)) continue;
            last_use_[*transfer.from] =
                std::max<std::size_t>(last_use_[*transfer.from], &stage - schedule_.stages.data());
          }
        }
        // Pinned slots stay until the batch ends: freeing one with work in flight would cost an event.
        for (std::size_t slot = 0; slot < last_use_.size(); ++slot) {
          if (schedule_.slot_sides[slot] == Side::host) continue;
          schedule_.stages[last_use_[slot]].releases.push_back(static_cast<int>(slot));
        }
      }

     private:
      std::size_t now() const { return schedule_.stages.size() - 1; }
      std::size_t maker_of(int product) const { return stage_of_.at(schedule_.graph->products[product].module); }

      int new_slot(Side side, Stage& owner) {
        schedule_.slot_sides.push_back(one_memory_ ? Side::device : side);
        last_use_.push_back(now());
        return owner.own_slots.emplace_back(static_cast<int>(last_use_.size() - 1));
      }

      void plan_dependencies(Stage& stage) {
        for (auto const gate : stage.module->gates) stage.required.push_back(stage_of_.at(gate));
        stage.makers = stage.required;
        auto const* const object = stage.module->object.get();
        bool const takes_columns =
            dynamic_cast<BatchProducer const*>(object) || dynamic_cast<BatchConsumer const*>(object);
        for (auto const* const input : stage.module->object->inputs) {
          for (int const product : products_of(*input)) {
            stage.makers.push_back(maker_of(product));
            if (!input->optional) stage.required.push_back(maker_of(product));
            if (takes_columns || input->takes != InputPort::Takes::declared_type)
              stage.sized.emplace_back(product, maker_of(product));
            if (input->side == Side::host && schedule_.graph->products[product].port->side == Side::device) {
              stage.awaited.push_back(maker_of(product));
            }
          }
        }
        for (auto* const stages : {&stage.makers, &stage.required, &stage.awaited}) drop_repeats(*stages);
        stage.is_gated = !stage.module->gates.empty() || std::ranges::any_of(stage.required, [&](auto maker) {
          return schedule_.stages[maker].is_gated;
        });
      }

      void plan_runs(Stage const& stage) {
        auto const& object = *stage.module->object;
        bool const has_hooks = object.may_have_run_hooks;
        if (has_hooks && stage.is_serial && !(object.accumulators.empty() && object.accumulator_readers.empty())) {
          throw ConfigError(
              "{}: module '{}' is serial, so its runs end before their accumulators are complete; it cannot "
              "have both those and run hooks",
              stage.module->origin, stage.module->name);
        }
        for (auto* const port : object.accumulators) {
          if (std::ranges::count(schedule_.accumulators, port) == 0) schedule_.accumulators.push_back(port);
        }
        schedule_.has_writers |= stage.writer != nullptr;
        schedule_.has_serial_stages |= stage.is_serial;
        schedule_.has_run_hooks |= has_hooks;
        schedule_.tracks_runs |= has_hooks || !object.accumulators.empty();
        schedule_.orders_batches |= stage.condition || (has_hooks && !stage.writer && !stage.is_serial);
      }

      void plan_input(InputPort& input) {
        input.slots.clear();
        if (input.product < 0) return;
        for (auto const& binding : schedule_.graph->bindings.at(&input)) {
          int const slot = slot_for(binding, input);
          last_use_[slot] = now();
          input.slots.push_back(slot);
        }
      }

      int slot_for(Binding const& binding, InputPort const& input) {
        auto& stage = schedule_.stages.back();
        auto const* const column = input.type.identity ? nullptr : &input.type.columns[input.slots.size()];
        Transfer transfer{binding.product, maker_of(binding.product), &input, column, std::nullopt, 0};
        auto& made = *schedule_.graph->products[binding.product].port;
        if (binding.column) {
          made.is_read[*binding.column] = true;
          transfer.from = made.slots[*binding.column];
          if (made.side == input.side || (one_memory_ && input.type.form != ProductType::Form::object))
            return *transfer.from;
        }
        if (transfer.from && copy_of_.contains(*transfer.from)) {
          transfer.to = copy_of_[*transfer.from];
        } else {
          transfer.to = new_slot(input.side, stage);
          if (transfer.from) copy_of_[*transfer.from] = transfer.to;
        }
        if (transfer.from && input.side == Side::host && !stage.is_gated &&
            downloaded_early_.insert(transfer.to).second) {
          schedule_.stages[transfer.maker].downloads.push_back(transfer);
        }
        return stage.before.emplace_back(transfer).to;
      }

      Schedule& schedule_;
      bool one_memory_;
      std::map<std::size_t, std::size_t> stage_of_;
      std::map<int, int> copy_of_;
      std::set<int> downloaded_early_;
      std::vector<std::size_t> last_use_;
    };
  }  // namespace

  Schedule::Schedule(Graph const& modules, bool one_memory) : graph(&modules) {
    Planner planner(*this, one_memory);
    for (auto const module : modules.order) planner.add_stage(module);
    planner.plan_releases();
    is_copied.resize(slot_sides.size());
    for (auto const& stage : stages) {
      for (auto const* const transfers : {&stage.before, &stage.downloads}) {
        for (auto const& transfer : *transfers) {
          if (auto const from = transfer.from) is_copied[*from] = true;
        }
      }
    }
  }
}  // namespace sluice::detail
