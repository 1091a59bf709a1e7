#include "HeterogeneousCore/Framework/src/graph/ChooseCollections.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "HeterogeneousCore/Framework/interface/CollectionSource.h"
#include "HeterogeneousCore/Framework/interface/Derivation.h"

namespace sluice::detail {
  namespace {
    using Names = std::vector<std::string>;

    Derivation* derivation_of(GraphModule const& module) {
      auto const& outputs = module.object->outputs;
      return outputs.size() == 1 ? outputs.front()->derivation : nullptr;
    }

    Names declared_names(InputPort const& input, ColumnShape shape) {
      Names names;
      for (auto const& column : input.type.columns) {
        if (column.shape == shape) names.push_back(column.name);
      }
      return names;
    }

    class CollectionChooser {
     public:
      CollectionChooser(Graph& graph, CollectionSource& source,
                        std::function<void(std::size_t, std::string const&)> const& repeat)
          : graph_(graph), source_(source), repeat_(repeat), plain_("source." + source.outputs.front()->name) {
        for (std::size_t number = 1; number < graph.modules.size(); ++number) {
          auto const& module = graph.modules[number];
          auto const* const derivation = derivation_of(module);
          if (!derivation) continue;
          derived_[module.name] = derived_[fmt::format("{}.{}", module.name, derivation->output.name)] = number;
          parents_[number] = derivation->input.references.front();
        }
      }

      void choose() {
        std::vector<InputPort*> inputs;
        for (auto const& module : graph_.modules) {
          auto const* const derivation = derivation_of(module);
          std::ranges::copy_if(module.object->inputs, std::back_inserter(inputs), [&](auto const* input) {
            return !input->is_routed && (!derivation || input != &derivation->input);
          });
        }
        for (auto const& entry : parents_) settle(entry.first);
        // Those that name no list of their own take the job's main table, so they come last.
        std::ranges::stable_partition(inputs, [](auto const* input) { return !follows_others(*input); });
        for (auto* const input : inputs) {
          auto const filters = chooses(*input) ? event_filters_in(input->references) : Names();
          for (auto& reference : input->references) reference = reference_for(*input, reference);
          input->references.insert(input->references.end(), filters.begin(), filters.end());
        }
      }

     private:
      static bool follows_others(InputPort const& input) { return input.chosen_columns || input.type.columns.empty(); }

      static bool chooses(InputPort const& input) {
        return input.chosen_columns && static_cast<JoinedInput const&>(input).choose;
      }

      bool is_plain(std::string const& reference) const { return reference == "source" || reference == plain_; }

      std::string rows_among(Names const& names) {
        for (auto const& name : names) {
          if (auto rows = source_.rows_of(name); !rows.empty()) return rows;
        }
        return {};
      }

      std::string table(TableChoice const& choice) {
        if (main_rows_.empty()) main_rows_ = choice.rows;
        auto const [place, is_new] = tables_.try_emplace(choice);
        if (is_new) place->second = "source." + source_.add_table(choice).name;
        return place->second;
      }

      std::string reference_for(InputPort const& input, std::string const& reference) {
        if (!follows_others(input)) {
          return route(input, reference, declared_names(input, ColumnShape::rows),
                       declared_names(input, ColumnShape::scalar));
        }
        auto const names = input.chosen_columns && !chooses(input) ? input.chosen_columns->texts() : Names();
        bool const stands_alone = !names.empty() && input.references.size() == 1;
        if (is_plain(reference) && !stands_alone && rows_among(names).empty()) return table({"", main_rows_, {}});
        return route(input, reference, names, {});
      }

      /// What a reader of those columns is to read in place of `reference`.
      std::string route(InputPort const& input, std::string const& reference, Names names, Names const& scalars) {
        if (is_plain(reference)) return table({"", rows_among(names), scalars});
        if (reference.starts_with("source.")) {
          try {
            return table({reference.substr(reference.find('.') + 1), "", scalars});
          } catch (ConfigError const& error) {
            throw ConfigError("{} reads '{}', but {}", input.reads.origin, reference, error.what());
          }
        }
        if (!lacks_rows(reference) || rows_among(names).empty()) return reference;
        auto const chain = chain_to(reference);
        for (auto const number : chain) {
          auto const& added = derivation_of(graph_.modules[number])->names_added;
          std::erase_if(names, [&](auto const& name) { return std::ranges::count(added, name) > 0; });
        }
        auto const rows = rows_among(names);
        return rows.empty() ? reference : repeat_chain(chain, rows);
      }

      /// The derivations that lead to the product, from the first on. Empty if they form a cycle.
      std::vector<std::size_t> chain_to(std::string const& reference) const {
        std::vector<std::size_t> chain;
        for (auto link = derived_.find(reference); link != derived_.end();
             link = derived_.find(parents_.at(link->second))) {
          if (chain.size() == parents_.size()) return {};
          chain.push_back(link->second);
        }
        std::ranges::reverse(chain);
        return chain;
      }

      /// Has copies of the derivations run on the source's table with those rows, and returns the last.
      std::string repeat_chain(std::vector<std::size_t> const& chain, std::string const& rows) {
        auto result = table({"", rows, {}});
        for (auto const number : chain) {
          auto name = fmt::format("{}[{}]", graph_.modules[number].name, rows.empty() ? "events" : rows);
          std::ranges::replace(name, '.', '_');
          if (repeated_.insert(name).second) {
            repeat_(number, name);
            for (auto* const own : graph_.modules.back().object->inputs) own->references = own->reads.texts();
            derivation_of(graph_.modules.back())->input.references = {result};
          }
          result = name;
        }
        return result;
      }

      /// On the way to a table with the rows of a collection, a cut on single values drops only those rows. These
      /// products tell a writer that the whole event has failed it.
      Names event_filters_in(Names const& references) {
        Names filters;
        for (auto const& reference : references) {
          auto const chain = chain_to(reference);
          if (chain.empty() || lacks_rows(reference) || !is_plain(parents_[chain.front()])) continue;
          std::set<std::string> with_rows;
          std::vector<std::size_t> of_singles;
          for (auto const number : chain) {
            auto const& derivation = *derivation_of(graph_.modules[number]);
            auto const has_rows = [&](auto const& name) {
              return with_rows.contains(name) || !source_.rows_of(name).empty();
            };
            if (std::ranges::any_of(derivation.names_read, has_rows)) {
              with_rows.insert(derivation.names_added.begin(), derivation.names_added.end());
            } else {
              of_singles.push_back(number);
            }
          }
          while (!of_singles.empty() && derivation_of(graph_.modules[of_singles.back()])->keeps_rows)
            of_singles.pop_back();
          if (!of_singles.empty()) filters.push_back(repeat_chain(of_singles, ""));
        }
        return filters;
      }

      /// A column that is computed from single values alone would be repeated for the rows of the others.
      void require_one_kind_of_rows(GraphModule const& module) {
        auto const& derivation = *derivation_of(module);
        std::set<std::string> singles;
        for (auto const& name : derivation.names_read) {
          if (source_.rows_of(name).empty()) singles.insert(name);
        }
        auto const is_read = [&](auto const& name) {
          return std::ranges::count(derivation.names_read, name) + std::ranges::count(derivation.names_added, name) > 0;
        };
        for (std::size_t column = 0; column < derivation.names_used_by.size(); ++column) {
          auto used = derivation.names_used_by[column];
          std::erase_if(used, std::not_fn(is_read));
          if (used.empty() || !std::ranges::all_of(used, [&](auto const& name) { return singles.contains(name); }))
            continue;
          throw ConfigError(
              "{}: its column '{}' has one value for each event, but others have one for each item of a list; "
              "define it in a module of its own",
              derivation.input.reads.origin, derivation.names_added[column]);
        }
      }

      bool lacks_rows(std::string const& reference) const {
        auto const found = derived_.find(reference);
        return found == derived_.end() ? is_plain(reference) : without_rows_.contains(found->second);
      }

      /// Routes a derivation, after those that it reads. A cycle is left for the order of the modules to refuse.
      void settle(std::size_t last) {
        std::vector<std::size_t> chain;
        for (auto number = last; settled_.insert(number).second;) {
          auto const parent = derived_.find(parents_[chain.emplace_back(number)]);
          if (parent != derived_.end()) number = parent->second;
        }
        for (auto const number : std::views::reverse(chain)) {
          auto& derivation = *derivation_of(graph_.modules[number]);
          auto const& parent = parents_[number];
          auto const reference = route(derivation.input, parent, derivation.names_read, {});
          bool const is_rowless =
              is_plain(parent) ? rows_among(derivation.names_read).empty() : reference == parent && lacks_rows(parent);
          if (is_rowless) without_rows_.insert(number);
          if (!is_rowless && lacks_rows(parent)) require_one_kind_of_rows(graph_.modules[number]);
          derivation.input.references = {reference};
        }
      }

      Graph& graph_;
      CollectionSource& source_;
      std::function<void(std::size_t, std::string const&)> const& repeat_;
      std::string plain_;
      std::unordered_map<std::string, std::size_t> derived_;  ///< The modules that are derivations, by reference.
      std::map<std::size_t, std::string> parents_;            ///< What the configuration has them read.
      std::set<std::size_t> settled_;
      std::set<std::size_t> without_rows_;
      std::set<std::string> repeated_;
      std::map<TableChoice, std::string> tables_;
      std::string main_rows_;
    };
  }  // namespace

  void choose_collections(Graph& graph, CollectionSource* source,
                          std::function<void(std::size_t, std::string const&)> const& repeat) {
    for (auto const& module : graph.modules) {
      for (auto* const input : module.object->inputs) {
        input->references = input->reads.texts();
        if (!input->chosen_columns || !static_cast<JoinedInput*>(input)->choose) continue;
        // Without a sign, the position after it is 0.
        for (auto& reference : input->references) reference.erase(0, reference.find('=') + 1);
      }
    }
    if (source) CollectionChooser(graph, *source, repeat).choose();
  }
}  // namespace sluice::detail
