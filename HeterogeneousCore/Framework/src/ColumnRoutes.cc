#include "HeterogeneousCore/Framework/src/ColumnRoutes.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    bool has(std::vector<std::string> const& names, std::string const& name) {
      return std::ranges::find(names, name) != names.end();
    }

    void add_new(std::vector<std::string>& names, std::vector<std::string> const& more) {
      for (auto const& name : more) {
        if (!has(names, name)) names.push_back(name);
      }
    }
  }  // namespace

  int ColumnRoutes::root(int product) const {
    while (auto const* const derivation = port(product).derivation) product = derivation->input.product;
    return product;
  }

  int ColumnRoutes::origin(int product, std::string const& name) const {
    while (auto const* const derivation = port(product).derivation) {
      if (has(derivation->names_added, name)) break;
      product = derivation->input.product;
    }
    return product;
  }

  SurveyRequest ColumnRoutes::request_for(int source, bool will_run) const {
    SurveyRequest request{{}, false, will_run};
    auto const comes_from_source = [&](int product) { return root(product) == source; };
    for (auto const number : pipeline_.order) {
      auto const& module = *pipeline_.modules[number].object;
      for (auto const* const input : module.inputs) {
        if (std::ranges::none_of(products_of(*input), comes_from_source)) continue;
        add_new(request.wanted,
                input->chosen_columns ? input->chosen_columns->texts() : column_names(input->type.columns));
        request.takes_any_type |= input->keeps_column_types;
      }
      for (auto const* const output : module.outputs) {
        if (!output->derivation || !comes_from_source(output->product)) continue;
        add_new(request.wanted, output->derivation->names_read);
        request.needs_names = true;
      }
    }
    return request;
  }

  void ColumnRoutes::survey_sources(bool will_run) {
    for (auto const& product : pipeline_.products) {
      auto& made = *product.port;
      if (!made.survey) continue;
      auto const& survey = surveys_[made.product] = made.survey(request_for(made.product, will_run));
      for (auto const& column : survey.typed) {
        if (!survey.names || has(*survey.names, column.name)) made.type.columns.push_back(column);
      }
    }
  }

  std::optional<std::vector<std::string>> ColumnRoutes::known_names(int source) const {
    if (auto const& offered = port(source).offered) return column_names(*offered);
    auto const survey = surveys_.find(source);
    if (survey == surveys_.end()) return std::nullopt;
    return survey->second.has_only_declared ? column_names(port(source).type.columns) : survey->second.names;
  }

  void ColumnRoutes::request(int product, Column const& wanted, InputPort const& asker) {
    if (wanted.shape != ColumnShape::rows) return;
    auto& made = port(origin(product, wanted.name));
    if (made.derivation) {
      if (!asker.keeps_column_types) made.derivation->asked.push_back(wanted);
      return request_replaced(*made.derivation, wanted, asker);
    }
    bool const can_have = !made.offered || wanted.fallback || find_column(*made.offered, wanted.name);
    if (made.open && can_have) take_on(made, wanted, asker);
  }

  // A file's column keeps its type, its default and its place among the fields when an expression replaces it.
  void ColumnRoutes::request_replaced(Derivation const& derivation, Column const& wanted, InputPort const& asker) {
    auto& before = port(origin(derivation.input.product, wanted.name));
    if (before.derivation) return request_replaced(*before.derivation, wanted, asker);
    auto const survey = surveys_.find(before.product);
    if (survey == surveys_.end()) return;
    auto const& names = survey->second.names;
    bool const can_have = wanted.fallback || !names || has(*names, wanted.name);
    if (survey->second.has_only_declared || (can_have && has(derivation.names_read, wanted.name))) {
      take_on(before, wanted, asker);
    }
  }

  void ColumnRoutes::take_on(OutputPort& made, Column wanted, InputPort const& asker) {
    auto& schema = made.type.columns;
    auto const place = find_column(schema, wanted.name);
    if (!place) {
      if (asker.keeps_column_types) {
        wanted.type = own_number_type(made, wanted.name);
        unchosen_.emplace(made.product, wanted.name);
      }
      return schema.push_back(std::move(wanted));
    }
    auto& column = schema[*place];
    if (!asker.keeps_column_types && unchosen_.erase({made.product, wanted.name}) > 0) column.type = wanted.type;
    if (column.fallback && wanted.fallback && column.fallback != wanted.fallback) {
      throw ConfigError("{} gives column '{}' another default than an earlier module does", asker.reads.origin,
                        wanted.name);
    }
    if (!wanted.fallback) column.fallback.reset();
  }

  ColumnType ColumnRoutes::own_number_type(OutputPort const& made, std::string const& name) const {
    auto const survey = surveys_.find(made.product);
    auto const stored = survey != surveys_.end() ? survey->second.stored : made.offered.value_or(Schema());
    auto const place = find_column(stored, name);
    return place && stored[*place].type != ColumnType::text ? stored[*place].type : default_type(made.product, name);
  }

  ColumnType ColumnRoutes::default_type(int product, std::string const& name) const {
    auto const survey = surveys_.find(root(product));
    return survey != surveys_.end() && has(survey->second.keys, name) ? ColumnType::int64 : ColumnType::float64;
  }

  void ColumnRoutes::open_column(int product, std::string const& name, ColumnType type) {
    auto& made = port(origin(product, name));
    if (!made.open || find_column(made.type.columns, name)) return;
    if (auto const survey = surveys_.find(made.product); survey != surveys_.end()) {
      auto const& stored = survey->second.stored;
      if (auto const place = find_column(stored, name)) type = stored[*place].type;
    }
    if (auto const known = known_names(made.product); !known || has(*known, name)) {
      made.type.columns.push_back({name, type});
    }
  }

  std::optional<Binding> ColumnRoutes::bind(int product, std::string const& name) {
    auto& made = port(product);
    if (auto const place = find_column(made.type.columns, name)) return Binding{product, place};
    if (!made.derivation) return std::nullopt;
    auto& input = made.derivation->input;
    auto const before = bind(input.product, name);
    if (!before || made.derivation->keeps_rows) return before;
    input.type.columns.push_back(column(*before));
    pipeline_.bindings[&input].push_back(*before);
    made.type.columns.push_back(column(*before));
    return Binding{product, made.type.columns.size() - 1};
  }

  std::vector<std::string> ColumnRoutes::names(int product) const {
    auto const& made = port(product);
    if (made.derivation) {
      auto all = names(made.derivation->input.product);
      add_new(all, made.derivation->names_added);
      return all;
    }
    auto const survey = surveys_.find(product);
    if (survey == surveys_.end()) return column_names(made.type.columns);
    auto all = survey->second.names.value_or(std::vector<std::string>());
    add_new(all, column_names(made.type.columns));
    std::erase_if(all, [&](std::string const& name) { return has(survey->second.keys, name); });
    return all;
  }

  void ColumnRoutes::settle_derivations() {
    for (auto const number : pipeline_.order) {
      for (auto const* const output : pipeline_.modules[number].object->outputs) {
        if (!output->derivation) continue;
        auto& input = output->derivation->input;
        auto const find = [&](std::string const& name) {
          open_column(input.product, name, default_type(input.product, name));
          auto const& columns = port(origin(input.product, name)).type.columns;
          auto const place = find_column(columns, name);
          return place ? std::optional(columns[*place]) : std::nullopt;
        };
        try {
          output->derivation->settle({find, [&] { return names(input.product); }});
        } catch (ConfigError const& error) {
          auto const survey = surveys_.find(root(input.product));
          if (survey == surveys_.end() || !survey->second.has_only_declared) throw;
          throw ConfigError("{}\nThe input has no header, so name its fields in the reader's columns.", error.what());
        }
        auto& bindings = pipeline_.bindings[&input];
        for (auto const& read : input.type.columns) {
          if (auto const found = bind(input.product, read.name)) bindings.push_back(*found);
        }
      }
    }
  }
}  // namespace sluice::detail
