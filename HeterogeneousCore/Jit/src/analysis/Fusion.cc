// Replaces the analysis steps of a pipeline by the modules that do their work.
#include <algorithm>

#include "HeterogeneousCore/Jit/src/analysis/Exports.h"
#include "HeterogeneousCore/Jit/src/analysis/SourceTables.h"
#include "HeterogeneousCore/Jit/src/analysis/Steps.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    using Names = std::vector<std::string>;
    using Step = Steps::Step;
    using Member = FusionGraph::Member;

    bool has_conditions(Chain const& chain) {
      auto const* link = chain.get();
      while (link && link->kind != Link::Kind::condition) link = link->before.get();
      return link != nullptr;
    }

    class Planner {
     public:
      explicit Planner(FusionGraph& graph) : graph_(graph), source_(graph.source), steps_(graph, source_.has_events()) {
        for (auto const& member : graph.members) members_[member.name] = &member;
      }

      void plan() {
        if (source_.has_events() && only_sums_up()) graph_.source->needs_identities = false;
        for (auto const& step : steps_.all()) {
          if (step.own->filling) add_sums(step, *step.own->filling);
        }
        for (auto const& member : graph_.members) {
          if (auto const* const step = steps_.find(member.name); !step || !step->must_fuse) reroute(member);
        }
        for (auto const& step : steps_.all()) {
          if (!step.is_fused) continue;
          graph_.retire(step.member - graph_.members.data());
          if (!step.must_fuse && is_read_alone(step)) continue;
          step.member->object->inputs.clear();
          step.member->object->outputs.clear();
          step.member->only_if->value = Names();
        }
      }

     private:
      /// What a piece of work needs to have run. Work that needs the same shares a kernel.
      struct Needs {
        std::string start;
        std::set<std::string> gates;
        std::set<std::string> modules;

        auto operator<=>(Needs const&) const = default;
      };

      bool starts_from_events(std::string const& start) const {
        return source_.has_events() && Steps::is_plain_source(start);
      }

      /// Whether all modules are fused steps, or only read the sums of the whole job.
      bool only_sums_up() {
        return std::ranges::all_of(std::span(graph_.members).subspan(1), [&](Member const& member) {
          auto const* const step = steps_.find(member.name);
          auto const& module = *member.object;
          return step ? step->is_fused && starts_from_events(step->start)
                      : !module.accumulator_readers.empty() && module.inputs.empty() && !module.may_have_run_hooks;
        });
      }

      /// Whether a module that is not fused reads it, directly or through others that can run alone.
      bool is_read_alone(Step const& step) {
        if (read_alone_.empty()) {
          for (auto const& member : graph_.members) {
            if (auto const* const own = steps_.find(member.name); own && own->is_fused) continue;
            for (auto const& reference : references_of(*member.object)) {
              for (auto const* read = steps_.find(reference); read && read_alone_.insert(read).second;)
                read = read->parent;
            }
          }
        }
        return read_alone_.contains(&step);
      }

      void follow(Reach& reach, Chain const& chain, std::string const& variation, bool cuts) const {
        reach.follow(chain, variation, cuts, [&](std::string const& name) { return source_.has(name); });
      }

      Needs needs_of(std::string const& start, Names const& gates, Reach const& reach) {
        Needs needs{start, {}, {}};
        for (auto const& gate : gates) needs.gates.insert(gate_for(gate));
        for (auto const& name : reach.names) {
          auto const member = members_.find(name);
          auto const* const step = steps_.find(name);
          if (member == members_.end() || member->second == graph_.members.data() || step ||
              member->second->object->outputs.empty())
            continue;
          if (source_.has(name))
            throw ConfigError("{}: an expression has its name, which the input has too; give the module another",
                              origin_of(*member->second));
          needs.modules.insert(name);
        }
        return needs;
      }

      std::shared_ptr<FusedModule> make_module(bool is_producer, Member const& cause, std::string const& start) const {
        return FusedModule::make(
            is_producer, origin_of(cause),
            starts_from_events(start) ? source_.columns() : std::make_shared<std::vector<SourceColumn>>());
      }

      /// Returns the name that it gets.
      std::string add(std::string const& wanted, std::shared_ptr<FusedModule> const& fused, Member const& cause,
                      Needs const& needs) {
        auto name = wanted;
        for (int number = 2; members_.contains(name) || !names_.insert(name).second; ++number)
          name = fmt::format("{} {}", wanted, number);
        graph_.add({name, cause.origin, nullptr, nullptr}, {fused, &fused->module()},
                   {needs.gates.begin(), needs.gates.end()});
        fused->source = graph_.source;
        if (!starts_from_events(needs.start)) fused->add_input({InputTable::Kind::start}, needs.start);
        return name;
      }

      void connect(FusedModule& fused, Needs const& needs, Reach const& reach) {
        if (starts_from_events(needs.start)) source_.connect(fused, reach);
        std::ranges::copy_if(reach.names, std::inserter(fused.names, fused.names.end()),
                             [&](auto const& name) { return !needs.modules.contains(name); });
        for (auto const& name : needs.modules) {
          auto const& outputs = members_.at(name)->object->outputs;
          for (auto const* const output : outputs) {
            if (output->type.form != ProductType::Form::table && !cell_type_of(output->type)) continue;
            if (outputs.size() > 1 && !reach.members.contains(output->name)) continue;
            auto const reference = fmt::format("{}.{}", name, output->name);
            fused.add_input({InputTable::Kind::product, outputs.size() > 1 ? reference : name}, reference,
                            output->type);
          }
        }
        if (starts_from_events(needs.start) && !source_.is_known()) fused.work.clear();
      }

      /// A module that is not fused runs only for the nominal events, so a variation that needs it would lose its
      /// others.
      void require_nominal_events(Step const& varied, std::string const& variation, Names needed) {
        for (std::set<std::string> seen; !needed.empty();) {
          auto const name = needed.back().substr(0, needed.back().find('.'));
          needed.pop_back();
          auto const member = members_.find(name);
          if (member == members_.end() || !seen.insert(name).second) continue;
          Reach of_cuts;
          if (auto const* const step = steps_.find(name)) follow(of_cuts, step->chain, variation, true);
          if (of_cuts.is_varied) {
            throw ConfigError(
                "{}: the variation '{}' changes which events get to '{}', but a module behind that runs only for the "
                "nominal ones; "
                "put that module before the filters that the variation changes",
                origin_of(*varied.member), variation, name);
          }
          std::ranges::copy(references_of(*member->second->object), std::back_inserter(needed));
          if (auto const* const gates = member->second->only_if)
            std::ranges::copy(gates->texts(), std::back_inserter(needed));
        }
      }

      /// `passed` is the chain whose cuts count, with its gates.
      void add_to_sums(Step const& step, Chain const& passed, Names const& gates,
                       std::function<void(EventCompiler&, std::size_t)> const& work) {
        auto const& filling = step.own->filling.value();  // NOLINT(bugprone-unchecked-optional-access)
        Reach reach;
        for (auto const& value : filling.values) reach.add(value);
        if (filling.weight) reach.add(*filling.weight);
        follow(reach, step.chain, filling.variation, false);
        Reach of_cuts;
        follow(of_cuts, passed, filling.variation, true);
        reach.names.merge(of_cuts.names);
        reach.members.merge(of_cuts.members);
        auto const needs = needs_of(step.start, gates, reach);
        if (!filling.variation.empty()) {
          auto needed = gates;
          needed.insert(needed.end(), needs.modules.begin(), needs.modules.end());
          needed.push_back(step.start);
          require_nominal_events(step, filling.variation, std::move(needed));
        }
        auto& fused = consumers_[needs];
        if (!fused) add("analysis", fused = make_module(false, *step.member, step.start), *step.member, needs);
        fused->work.emplace_back([work, first_word = fused->add_sums(*filling.sums)](EventCompiler& compiler) {
          work(compiler, first_word);
        });
        connect(*fused, needs, reach);
      }

      static void require_variation(Step const& step, std::string const& variation) {
        Names known;
        for (auto const* link = step.chain.get(); link; link = link->before.get()) {
          if (!link->variation.empty() && std::ranges::count(known, link->variation) == 0)
            known.push_back(link->variation);
        }
        if (variation.empty() || std::ranges::count(known, variation) > 0) return;
        throw ConfigError("{}: no module before it makes the variation '{}'{}", origin_of(*step.member), variation,
                          suggest(variation, known));
      }

      void add_sums(Step const& step, AnalysisStep::Filling const& filling) {
        require_variation(step, filling.variation);
        auto const* const own = step.own;
        if (!filling.values.empty()) {
          return add_to_sums(step, step.chain, step.gates,
                             [own, chain = step.chain, &filling](EventCompiler& compiler, std::size_t first_word) {
                               compiler.add_histogram({chain.get(), filling.variation}, *own, first_word);
                             });
        }
        auto const rows = cutflow_rows(step, filling.steps);
        for (std::size_t row = 0; row < rows.size(); ++row) {
          auto const passed = rows[row] ? rows[row]->chain : nullptr;
          auto gates = rows[row] ? rows[row]->gates : Names();
          std::ranges::copy(step.member->only_if->texts(), std::back_inserter(gates));
          add_to_sums(
              step, passed, gates, [=, chain = step.chain, &filling](EventCompiler& compiler, std::size_t first_word) {
                compiler.add_cutflow_row({chain.get(), filling.variation}, *own, {passed.get(), filling.variation},
                                         first_word + row * filling.sums->tally().words_per_bin());
              });
        }
      }

      /// The step before the first, which is null at the start of the chain, and then each.
      static std::vector<Step const*> cutflow_rows(Step const& cutflow, Names const& names) {
        auto const before = [](Step const* step) {
          return step->parent && step->parent->is_fused ? step->parent : nullptr;
        };
        std::vector<Step const*> rows;
        Step const* step = before(&cutflow);
        for (auto name = names.rbegin(); name != names.rend(); ++name) {
          while (step && step->member->name != *name) step = before(step);
          if (!step) {
            throw ConfigError("{}: filters must name modules of its own chain in their order, and '{}' is not one",
                              origin_of(*cutflow.member), *name);
          }
          rows.insert(rows.begin(), step);
          step = before(step);
        }
        rows.insert(rows.begin(), step);
        return rows;
      }

      /// A producer that rejects what the step's chain does, and makes what `make` gives it to.
      std::string add_producer(std::string const& name, Step const& step, Chain const& chain, Member const& cause,
                               std::function<Reach(FusedModule&)> const& make) {
        // The outputs come first, since they tell which names are needed, and so what the producer needs.
        auto const fused = make_module(true, cause, step.start);
        auto reach = make(*fused);
        follow(reach, chain, "", true);
        fused->has_conditions = has_conditions(chain);
        fused->work.emplace_back([chain, own = fused.get()](EventCompiler& compiler) {
          own->has_verdict = compiler.add_verdict({chain.get(), ""});
        });
        auto const needs = needs_of(step.start, step.gates, reach);
        auto added = add(name, fused, cause, needs);
        connect(*fused, needs, reach);
        return added;
      }

      /// What `only_if` is to name in place of that module.
      std::string gate_for(std::string const& name) {
        auto const* const step = steps_.find(name);
        if (!step || !step->is_fused || step->member->name != name) return name;
        if (step->own->filling || step->own->selects_rows || (!has_conditions(step->chain) && step->gates.empty())) {
          throw ConfigError(
              "{}: only_if names it, but it is no filter and follows none; name a Filter, or read it as an input",
              origin_of(*step->member));
        }
        auto const [gate, is_new] = gates_.try_emplace(name);
        if (is_new)
          gate->second = add_producer("verdict of " + name, *step, step->chain, *step->member,
                                      [](FusedModule&) { return Reach(); });
        if (gate->second.empty()) throw ConfigError("{}: its only_if leads back to itself", origin_of(*step->member));
        return gate->second;
      }

      /// What the reader is to name in place of an item such as `step`, `step.Jet` or `Good=step.jets`.
      Names exported(Member const& reader, InputPort const& input, std::string const& item, Names& gates) {
        bool const chooses = input.chosen_columns && static_cast<JoinedInput const&>(input).choose;
        auto const sign = chooses ? item.find('=') : std::string::npos;
        auto const reference = item.substr(sign + 1);
        auto const* const step = steps_.find(reference);
        if (!step || !step->must_fuse) return {item};
        if (step->own->filling)
          throw ConfigError("{} reads '{}', which makes no product", input.reads.origin, reference);
        auto const chain = Steps::chain_for(*step, reference);
        auto const name = fmt::format("{} for {}", step->member->name, reader.name);
        if (!chooses || chain != step->chain || sign != std::string::npos) {
          auto const label = !chooses ? "" : sign != std::string::npos ? item.substr(0, sign + 1) : chain->name + "=";
          auto const wanted = chooses ? Schema() : columns_wanted(*reader.object, input);
          return {label + add_producer(name, *step, chain, reader,
                                       [&](FusedModule& fused) { return export_table(fused, chain, wanted); })};
        }
        Names outputs;
        auto const producer = add_producer(name, *step, chain, reader, [&](FusedModule& fused) {
          auto reach = export_definitions(fused, chain, input.chosen_columns->texts(), starts_from_events(step->start));
          for (auto const* const output : fused.module().outputs) outputs.push_back(output->name);
          return reach;
        });
        if (has_conditions(chain) || !step->gates.empty()) gates.push_back(producer);
        Names items{step->start};
        for (auto const& output : outputs) items.push_back(fmt::format("{}.{}", producer, output));
        return items;
      }

      void reroute(Member const& reader) {
        auto gates = reader.only_if ? reader.only_if->texts() : Names();
        for (auto& gate : gates) gate = gate_for(gate);
        for (auto* const input : reader.object->inputs) {
          Names items;
          for (auto const& item : input->reads.texts())
            std::ranges::copy(exported(reader, *input, item, gates), std::back_inserter(items));
          if (items == input->reads.texts()) continue;
          input->follows_analysis = true;
          if (input->chosen_columns) {
            input->reads.value = std::move(items);
          } else {
            input->reads.value = items.front();
          }
        }
        if (reader.only_if) reader.only_if->value = std::move(gates);
      }

      FusionGraph& graph_;
      SourceTables source_;
      Steps steps_;
      std::map<std::string, Member const*> members_;
      std::set<std::string> names_;  ///< Of the modules that were added.
      std::map<Needs, std::shared_ptr<FusedModule>> consumers_;
      std::map<std::string, std::string> gates_;
      std::set<Step const*> read_alone_;
    };
  }  // namespace
}  // namespace sluice::detail

namespace sluice {
  void AnalysisStep::fuse(detail::FusionGraph& graph) const { detail::Planner(graph).plan(); }
}  // namespace sluice
