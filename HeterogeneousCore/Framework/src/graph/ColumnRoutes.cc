#include "HeterogeneousCore/Framework/src/graph/ColumnRoutes.h"

#include <algorithm>
#include <ranges>

#include "HeterogeneousCore/Framework/interface/detail/Fusion.h"
#include "HeterogeneousCore/Framework/src/graph/UniqueNames.h"
#include "HeterogeneousCore/Table/interface/NameIndex.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    /// Names match as they do in a file.
    void offer_under_wanted_names(OutputPort& made, Schema& offered, std::vector<std::string> const& wanted) {
      auto const names = column_names(offered);
      NameIndex const index(names);
      for (auto const& name : wanted) {
        auto const place = index.find(name, "the first event");
        if (!place || names[*place] == name) continue;
        made.spellings[name] = names[*place];
        offered.push_back({name, offered[*place].type});
      }
    }
  }  // namespace

  ColumnRoutes::IndexedSurvey::IndexedSurvey(Survey survey)
      : Survey(std::move(survey)), key_set(keys.begin(), keys.end()) {
    if (names) name_set.insert(names->begin(), names->end());
    name_set.insert(unlisted.begin(), unlisted.end());
  }

  std::optional<std::size_t> ColumnRoutes::find_in(Schema const& schema, std::string const& name) {
    return indices_.try_emplace(&schema, schema).first->second.find(name);
  }

  ColumnRoutes::IndexedSurvey const* ColumnRoutes::survey_of(int product) const {
    auto const found = surveys_.find(product);
    return found == surveys_.end() ? nullptr : &found->second;
  }

  int ColumnRoutes::origin(int product, std::string const& name) const {
    auto const compared = ComparedColumn::named(name);
    return forest_.origin(product, compared ? compared->original : name);
  }

  void ColumnRoutes::take_on(OutputPort& made, Column wanted, Asker asker) {
    auto& schema = made.type.columns;
    auto const place = find_in(schema, wanted.name);
    if (!place) {
      if (asker.reading != Reading::declared) {
        wanted.type = unchosen_type(made, wanted, asker);
        unchosen_.emplace(made.product, wanted.name);
      }
      return schema.push_back(std::move(wanted));
    }
    auto& column = schema[*place];
    if (asker.reading == Reading::declared && unchosen_.erase({made.product, wanted.name}) > 0)
      column.type = wanted.type;
    if (column.fallback && wanted.fallback && column.fallback != wanted.fallback) {
      throw ConfigError("{} gives column '{}' another default than an earlier module does", asker.input->reads.origin,
                        wanted.name);
    }
    if (!wanted.fallback) column.fallback.reset();
  }

  /// The type in which writers and expressions get the column. It must take any number that later inputs may have, so
  /// it stays an integer only where a survey has vouched for all inputs.
  ColumnType ColumnRoutes::unchosen_type(OutputPort const& made, Column const& wanted, Asker asker) {
    auto const* const survey = survey_of(made.product);
    auto const* const stored = survey ? &survey->stored : made.offered ? &*made.offered : nullptr;
    auto const place = stored ? find_in(*stored, wanted.name) : std::nullopt;
    // A later input may have it all the same, which only an unrounded column has to be ready for.
    if (!place && asker.reading == Reading::any_type && stored && !stored->empty()) return wanted.type;
    auto const type = place ? (*stored)[*place].type : ColumnType::text;
    auto const spelled = made.spellings.find(wanted.name);
    auto const& given = spelled == made.spellings.end() ? wanted.name : spelled->second;
    bool const is_vouched_for = survey || made.offers_fixed_types ||
                                (asker.reading == Reading::unrounded && !asker.input->cut_precision &&
                                 std::ranges::count(made.long_numbers, given) > 0);
    bool const stays = type == ColumnType::float32 || (is_vouched_for && is_long_integer(type));
    return stays ? type : default_type(made.product, wanted.name);
  }

  /// Whether all inputs have it as float32. Whatever type another module asks for, that holds it exactly or fails.
  bool ColumnRoutes::is_narrow(OutputPort const& made, std::string const& name) const {
    if (auto const* const survey = survey_of(made.product)) return std::ranges::count(survey->narrow, name) > 0;
    auto const place = made.offers_fixed_types && made.offered ? find_column(*made.offered, name) : std::nullopt;
    return place && made.offered && (*made.offered)[*place].type == ColumnType::float32;
  }

  /// A type that the reader's configuration gives holds for all modules.
  void ColumnRoutes::add_compared(OutputPort& made, ComparedColumn const& compared) {
    auto const* const survey = survey_of(made.product);
    bool const needs_it = survey ? !find_in(survey->typed, compared.original) : made.offered.has_value();
    if (compared.precision == CutPrecision::float64 && is_narrow(made, compared.original)) return;
    if (needs_it && !find_in(made.type.columns, compared.name())) {
      made.type.columns.push_back({compared.name(), ColumnType::float64});
    }
  }

  void ColumnRoutes::add_unrounded_columns() {
    for (auto const& [product, name] : unrounded_) {
      auto& made = port(product);
      auto const type = made.type.columns[find_in(made.type.columns, name).value_or(0)].type;
      if (type == ColumnType::float64) made.unrounded.push_back(name);
      if (type != ColumnType::float64 && !is_long_integer(type)) add_compared(made, {name, CutPrecision::float64});
    }
  }

  void ColumnRoutes::keep_unrounded(Binding const& binding) {
    if (!binding.column || port(binding.product).type.columns.empty()) return;
    auto const& name = column(binding).name;
    auto& made = port(origin(binding.product, name));
    if (made.offered && unchosen_.contains({made.product, name})) made.unrounded.push_back(name);
  }

  void ColumnRoutes::open_unasked_columns(int product) {
    auto const* const survey = survey_of(forest_.root(product));
    if (!survey || !survey->unasked) return;
    for (auto const& name : survey->unasked()) open_column(product, name, ColumnType::text);
  }

  SurveyRequest ColumnRoutes::request_for(int source, bool will_run) const {
    SurveyRequest request{{}, false, will_run};
    UniqueNames wanted;
    UniqueNames compared;
    UniqueNames unrounded;
    UniqueNames declared;
    UniqueNames in_tables;
    std::unordered_set<std::string> computed;
    auto const comes_from_source = [&](int product) { return forest_.root(product) == source; };
    auto const add_computed = [&](std::vector<std::string> const& names) {
      wanted.add(names);
      computed.insert(names.begin(), names.end());
      request.needs_names = true;
    };
    auto const is_pattern = [](std::string const& name) {
      return name.starts_with('!') || name.find_first_of("*?") != std::string::npos;
    };
    for (auto const number : graph_.order) {
      auto const& module = *graph_.modules[number].object;
      for (auto const* const input : module.inputs) {
        if (std::ranges::none_of(products_of(*input), comes_from_source)) continue;
        ++request.readers;
        auto names = input->chosen_columns ? input->chosen_columns->texts() : column_names(input->type.columns);
        if (!input->chosen_columns) {
          computed.insert(names.begin(), names.end());
          if (!input->cut_precision) in_tables.add(names);
          for (std::size_t place = 0; place < names.size(); ++place) {
            (input->reading_of(place) == Reading::declared ? declared : compared).add({names[place]});
            if (input->reading_of(place) == Reading::unrounded && !input->cut_precision) unrounded.add({names[place]});
          }
        } else if (static_cast<JoinedInput const*>(input)->choose) {
          ++request.choosers;
          request.needs_names |= std::erase_if(names, is_pattern) > 0;
        }
        wanted.add(names);
        if (auto const* const late = dynamic_cast<ChoosesColumns const*>(&module))
          add_computed(late->names_wanted(*input));
      }
      for (auto const* const output : module.outputs) {
        if (output->derivation && comes_from_source(output->product)) add_computed(output->derivation->names_read);
      }
    }
    request.wanted = request.chosen = wanted.in_order();
    std::erase_if(request.chosen, [&](auto const& name) { return computed.contains(name); });
    request.compared = compared.in_order();
    request.unrounded = unrounded.in_order();
    request.declared = declared.in_order();
    request.in_tables = in_tables.in_order();
    return request;
  }

  void ColumnRoutes::survey_sources(bool will_run) {
    for (auto const& product : graph_.products) {
      auto& made = *product.port;
      if (made.offered) offer_under_wanted_names(made, *made.offered, request_for(made.product, will_run).wanted);
      if (!made.survey) continue;
      auto const& survey =
          surveys_.emplace(made.product, made.survey(request_for(made.product, will_run))).first->second;
      for (auto const& column : survey.typed) {
        if (!survey.names || survey.name_set.contains(column.name)) made.type.columns.push_back(column);
      }
    }
  }

  /// True also if nothing is known of its columns.
  bool ColumnRoutes::can_give(int source, std::string const& name) {
    if (auto const& offered = port(source).offered) return find_in(*offered, name).has_value();
    auto const* const survey = survey_of(source);
    if (survey && name == row_place_column) return true;
    if (survey && survey->has_only_declared) return find_in(port(source).type.columns, name).has_value();
    return !survey || !survey->names || survey->name_set.contains(name);
  }

  void ColumnRoutes::request(int product, Column const& wanted, Asker asker) {
    auto& made = port(origin(product, wanted.name));
    if (wanted.shape == ColumnShape::links || (wanted.shape == ColumnShape::scalar && !made.survey)) return;
    if (made.derivation) {
      if (asker.reading == Reading::declared) made.derivation->asked.push_back(wanted);
      if (asker.reading == Reading::unrounded)
        made.derivation->compared.push_back({wanted.name, asker.input->cut_precision.value_or(CutPrecision::float64)});
      return request_replaced(*made.derivation, wanted, asker);
    }
    bool const can_have = !made.offered || wanted.fallback || find_in(*made.offered, wanted.name);
    if (!made.open || !can_have) return;
    take_on(made, wanted, asker);
    if (auto const precision = asker.input->cut_precision) return add_compared(made, {wanted.name, *precision});
    if (asker.reading == Reading::unrounded) unrounded_.emplace_back(made.product, wanted.name);
  }

  // A file's column keeps its type, its default and its place among the fields when an expression replaces it.
  void ColumnRoutes::request_replaced(Derivation const& derivation, Column const& wanted, Asker asker) {
    int const source = forest_.root(derivation.input.product);
    auto const* const survey = survey_of(source);
    if (!survey) return;
    auto const& first = *port(forest_.first_adder(derivation.output.product, wanted.name)).derivation;
    bool const can_have = wanted.fallback || !survey->names || survey->name_set.contains(wanted.name);
    if (survey->has_only_declared || (can_have && std::ranges::count(first.names_read, wanted.name) > 0)) {
      take_on(port(source), wanted, asker);
    }
  }

  void ColumnRoutes::close_offered_outputs() {
    for (auto const& product : graph_.products) {
      auto& made = *product.port;
      if (!made.offered) continue;
      for (auto const& column : *made.offered) {
        // Text stands for what the source cannot give, and fails the events if anything has asked for it.
        if (column.type == ColumnType::text || find_in(made.type.columns, column.name)) continue;
        made.type.columns.push_back(column);
        unchosen_.emplace(made.product, column.name);
      }
      made.open = false;
    }
  }

  ColumnType ColumnRoutes::default_type(int product, std::string const& name) const {
    auto const* const survey = survey_of(forest_.root(product));
    return survey && survey->key_set.contains(name) ? ColumnType::int64 : ColumnType::float64;
  }

  void ColumnRoutes::open_column(int product, std::string const& name, ColumnType type) {
    auto& made = port(origin(product, name));
    if (!made.open || find_in(made.type.columns, name)) return;
    if (auto const* const survey = survey_of(made.product)) {
      if (auto const place = find_in(survey->stored, name)) type = survey->stored[*place].type;
    }
    if (can_give(made.product, name)) made.type.columns.push_back({name, type});
  }

  std::optional<Binding> ColumnRoutes::bind(int product, std::string const& name) {
    int const maker = origin(product, name);
    // Back to the nearest table that has the column; then forward, for those that drop rows to take it on.
    std::vector<int> lacking;
    Binding found{};
    while (true) {
      found.product = forest_.row_dropper(product, maker).value_or(maker);
      found.column = find_in(port(found.product).type.columns, name);
      if (found.column) break;
      if (found.product == maker) return std::nullopt;
      product = port(lacking.emplace_back(found.product)).derivation->input.product;
    }
    for (int const taker : std::views::reverse(lacking)) {
      auto& made = port(taker);
      auto& input = made.derivation->input;
      input.type.columns.push_back(column(found));
      graph_.bindings[&input].push_back(found);
      made.type.columns.push_back(column(found));
      found = {taker, made.type.columns.size() - 1};
    }
    return found;
  }

  std::vector<std::string> ColumnRoutes::names(int product) const {
    std::vector<Derivation const*> chain;
    for (; port(product).derivation; product = chain.back()->input.product) chain.push_back(port(product).derivation);
    auto of_root = column_names(without_compared(port(product).type.columns));
    std::erase(of_root, row_place_column);
    if (auto const* const survey = survey_of(product)) {
      if (survey->names) of_root.insert(of_root.begin(), survey->names->begin(), survey->names->end());
      std::erase_if(of_root, [&](std::string const& name) { return survey->key_set.contains(name); });
    }
    UniqueNames all;
    all.add(of_root);
    for (auto const* const derivation : std::views::reverse(chain)) all.add(derivation->names_added);
    return all.in_order();
  }

  bool ColumnRoutes::has_name(int product, std::string const& name) {
    auto const& made = port(origin(product, name));
    if (made.derivation) return true;
    auto const* const survey = survey_of(made.product);
    if (survey && survey->key_set.contains(name)) return false;
    return (survey && survey->name_set.contains(name)) || find_in(made.type.columns, name);
  }

  ColumnFinder ColumnRoutes::finder_for(int product) {
    auto const find = [this, product](std::string const& name) {
      open_column(product, name, default_type(product, name));
      auto const& columns = port(origin(product, name)).type.columns;
      auto const place = find_in(columns, name);
      return place ? std::optional(columns[*place]) : std::nullopt;
    };
    return {find, [this, product] { return names(product); },
            [this, product](std::string const& name) { return has_name(product, name); }};
  }

  void ColumnRoutes::settle_derivations() {
    for (auto const number : graph_.order) {
      if (auto* const late = dynamic_cast<ChoosesColumns*>(graph_.modules[number].object.get())) {
        std::vector<ColumnFinder> finders;
        for (auto const* const input : graph_.modules[number].object->inputs)
          finders.push_back(finder_for(input->product));
        late->settle(finders);
      }
      for (auto const* const output : graph_.modules[number].object->outputs) {
        if (!output->derivation) continue;
        auto& input = output->derivation->input;
        try {
          output->derivation->settle(finder_for(input.product));
        } catch (ConfigError const& error) {
          auto const* const survey = survey_of(forest_.root(input.product));
          if (!survey || !survey->has_only_declared) throw;
          throw ConfigError("{}\nThe input has no header, so name its fields in the reader's columns.", error.what());
        }
        auto& bindings = graph_.bindings[&input];
        for (auto const& read : input.type.columns) {
          if (auto const found = bind(input.product, read.name)) bindings.push_back(*found);
        }
      }
    }
  }
}  // namespace sluice::detail
