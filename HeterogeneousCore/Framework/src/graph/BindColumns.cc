#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "HeterogeneousCore/Framework/src/graph/ColumnRoutes.h"
#include "HeterogeneousCore/Framework/src/graph/UniqueNames.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    void check_type(InputPort const& input, OutputPort const& made, std::string const& reference) {
      if (!is_same_type(input.type, made.type)) {
        bool const same_name = name_of(input.type) == name_of(made.type);
        throw ConfigError("{} needs {} under '{}', but '{}' is {}{}", input.reads.origin, name_of(input.type),
                          input.name, reference, name_of(made.type),
                          same_name ? ", another type of the same name" : "");
      }
      if (input.type.form == ProductType::Form::object && made.side == Side::device && input.side == Side::host &&
          !input.type.to_host) {
        throw ConfigError("{} reads '{}' on the host, but it is made on the device, and {} has no to_host",
                          input.reads.origin, reference, name_of(input.type));
      }
    }

    void request_declared(ColumnRoutes& routes, InputPort const& input) {
      check_type(input, routes.port(input.product), std::get<std::string>(input.reads.value));
      for (std::size_t place = 0; auto const& wanted : input.type.columns) {
        if (wanted.type == ColumnType::text && input.side == Side::device) {
          throw ConfigError("{} reads the text column '{}' on the device; text is for the host", input.reads.origin,
                            wanted.name);
        }
        routes.request(input.product, wanted, {&input, input.reading_of(place++)});
      }
    }

    std::vector<Binding> bind_declared(ColumnRoutes& routes, InputPort const& input) {
      if (input.type.form != ProductType::Form::table) return {{input.product, 0}};
      auto const& reference = std::get<std::string>(input.reads.value);
      std::vector<Binding> bindings;
      for (auto const& wanted : input.type.columns) {
        auto const found = routes.bind(input.product, wanted.name);
        if (!found && (!wanted.fallback || wanted.shape == ColumnShape::links)) {
          auto const& offered = routes.port(input.product).offered;
          throw ConfigError("{} needs a column '{}'{}, which '{}' lacks{}", input.reads.origin, wanted.name,
                            wanted.shape == ColumnShape::rows ? "" : " as " + describe_type(wanted), reference,
                            suggest(wanted.name, offered ? column_names(*offered) : routes.names(input.product)));
        }
        if (found && describe_type(routes.column(*found)) != describe_type(wanted)) {
          throw ConfigError("{} needs column '{}' as {}, but '{}' has it as {}", input.reads.origin, wanted.name,
                            describe_type(wanted), reference, describe_type(routes.column(*found)));
        }
        bindings.push_back(found.value_or(Binding{input.product, std::nullopt}));
      }
      return bindings;
    }

    /// A column that is not declared takes on the type of what it reads, which is the hidden column if there is one.
    void adopt_column(ColumnRoutes& routes, InputPort& input, std::size_t place) {
      auto& wanted = input.type.columns[place];
      ComparedColumn const hidden{wanted.name, input.cut_precision.value_or(CutPrecision::float64)};
      auto found =
          input.readings[place] == Reading::unrounded ? routes.bind(input.product, hidden.name()) : std::nullopt;
      if (!found) found = routes.bind(input.product, wanted.name);
      if (!found || routes.column(*found).type == ColumnType::text) return;
      wanted.name = routes.column(*found).name;
      wanted.type = routes.column(*found).type;
    }

    /// What a module makes goes before a column of the same name in a file. `holders` are the products that list it.
    Binding find_joined_column(ColumnRoutes& routes, InputPort const& input, std::string const& name,
                               std::vector<int> const& holders) {
      auto const is_open = [&](int product) { return routes.port(routes.origin(product, name)).open; };
      std::optional<Binding> found;
      for (int const product : holders) {
        auto const place = is_open(product) ? std::nullopt : routes.bind(product, name);
        if (found && place && found != place) {
          throw ConfigError("{}: two of its inputs have a column '{}'", input.reads.origin, name);
        }
        if (place) found = place;
      }
      if (found) return *found;
      auto const last_first = std::views::reverse(input.joined_products);
      if (auto const open = std::ranges::find_if(last_first, is_open); open != last_first.end()) {
        routes.open_column(*open, name, ColumnType::text);
        found = routes.bind(*open, name);
      }
      if (found) return *found;
      UniqueNames known;
      for (int const product : input.joined_products) known.add(routes.names(product));
      throw ConfigError("{}: none of its inputs has a column '{}'{}", input.chosen_columns->origin, name,
                        suggest(name, known.in_order()));
    }

    std::vector<std::string> names_offered(ColumnRoutes const& routes, OutputPort const& made) {
      auto names = made.derivation ? routes.names(made.product) : column_names(without_compared(made.type.columns));
      std::erase(names, row_place_column);
      return names;
    }

    void add_joined_column(JoinedInput& input, Column const& column, int product) {
      input.type.columns.push_back(column);
      input.column_products.push_back(product);
      input.flat_columns.push_back(
          {column.name, column.shape == ColumnShape::links ? ColumnType::text : column.type, column.fallback});
    }

    std::vector<Binding> bind_chosen(Graph const& graph, ColumnRoutes& routes, JoinedInput& input) {
      std::vector<Binding> bindings;
      std::map<std::pair<int, std::optional<std::size_t>>, std::size_t> places;
      std::vector<OfferedTable> tables;
      auto const items = input.reads.texts();
      for (int const product : input.joined_products) {
        bool const only_filters = tables.size() >= items.size();
        auto const& item = only_filters ? items.front() : items[tables.size()];
        auto const& made = routes.port(product);
        check_type(input, made, item);
        auto const sign = only_filters ? std::string::npos : item.find('=');
        auto& table = tables.emplace_back(item.substr(sign + 1), sign == std::string::npos ? "" : item.substr(0, sign));
        int const root = routes.forest().root(product);
        if (routes.port(root).survey) {
          table.source = graph.modules.front().object.get();
          table.origin = static_cast<OpenOutput const*>(&routes.port(root));
        }
        table.only_filters = only_filters;
        table.counter = made.counter;
        table.hides = made.hides;
        table.is_derived = made.derivation != nullptr;
        table.drops_rows = routes.forest().row_dropper(product, root).has_value();
        table.rows = routes.forest().row_dropper(product, root).value_or(root);
        table.names = names_offered(routes, made);
        table.is_from_source = [&, product](auto const& name) {
          return routes.port(routes.origin(product, name)).open;
        };
        table.take = [&, product](std::string const& name) -> std::optional<std::size_t> {
          routes.open_column(product, name, name == row_place_column ? ColumnType::int32 : ColumnType::text);
          auto const found = routes.bind(product, name);
          if (!found) return std::nullopt;
          auto const [place, is_new] = places.try_emplace({found->product, found->column}, bindings.size());
          if (is_new) add_joined_column(input, routes.column(bindings.emplace_back(*found)), found->product);
          return place->second;
        };
      }
      input.choose(tables);
      return bindings;
    }

    std::vector<Binding> bind_joined(ColumnRoutes& routes, JoinedInput& input) {
      auto const references = input.reads.texts();
      UniqueNames all;
      std::unordered_map<std::string, std::vector<int>> holders;
      for (std::size_t i = 0; i < references.size(); ++i) {
        auto const& made = routes.port(input.joined_products[i]);
        check_type(input, made, references[i]);
        auto const offered = names_offered(routes, made);
        all.add(offered);
        for (auto const& name : offered) holders[name].push_back(made.product);
      }
      auto names = input.chosen_columns->texts();
      if (names.empty()) names = all.in_order();
      if (names.empty()) input.chosen_columns->reject("no other module reads this source, so list the columns to take");
      std::vector<Binding> bindings;
      ColumnIndex taken(input.schema());
      for (auto const& name : names) {
        if (taken.find(name)) input.chosen_columns->reject(fmt::format("it names '{}' twice", name));
        auto const& binding = bindings.emplace_back(find_joined_column(routes, input, name, holders[name]));
        add_joined_column(input, routes.column(binding), binding.product);
      }
      return bindings;
    }

    std::vector<Binding> bind_any(ColumnRoutes& routes, InputPort& input) {
      auto const& made = routes.port(input.product);
      routes.open_unasked_columns(input.product);
      input.type = made.type;
      input.type.columns = without_compared(made.type.columns);
      if (input.takes == InputPort::Takes::any_type_where_made) input.side = made.side;
      if (made.type.to_device) input.side = Side::device;
      if (made.derivation) {
        input.type.columns.clear();
        for (auto const& name : routes.names(input.product)) {
          if (auto const found = routes.bind(input.product, name)) input.type.columns.push_back(routes.column(*found));
        }
      }
      // Text, which only writers ask a file for, is no array.
      std::erase_if(input.type.columns, [](Column const& column) {
        return column.type == ColumnType::text || column.name == row_place_column;
      });
      check_type(input, made, std::get<std::string>(input.reads.value));
      return bind_declared(routes, input);
    }

    /// A module that does not run is checked too, but asks nothing of a file or a derivation.
    std::vector<InputPort*> inputs_to_bind(Graph const& graph) {
      std::vector<InputPort*> inputs;
      for (auto const& module : graph.modules) {
        for (auto* const input : module.object->inputs) {
          if (input->product < 0) continue;
          auto const& made = *graph.products[input->product].port;
          if (module.is_needed || !(input->chosen_columns || made.open || made.derivation)) inputs.push_back(input);
        }
      }
      return inputs;
    }
  }  // namespace

  void bind_columns(Graph& graph, bool will_run) {
    std::vector<InputPort*> declared;
    std::vector<InputPort*> joined;
    std::vector<InputPort*> of_any_type;
    for (auto* const input : inputs_to_bind(graph)) {
      bool const is_declared = input->takes == InputPort::Takes::declared_type;
      (input->chosen_columns ? joined : is_declared ? declared : of_any_type).push_back(input);
    }
    ColumnRoutes routes(graph);
    routes.survey_sources(will_run);
    // Declared inputs first: they give an open output's columns their types.
    for (auto const* const input : declared) request_declared(routes, *input);
    routes.add_unrounded_columns();
    routes.close_offered_outputs();
    routes.settle_derivations();
    auto& bindings = graph.bindings;
    for (auto* const input : declared) {
      for (std::size_t place = 0; place < input->readings.size(); ++place) {
        if (input->readings[place] != Reading::declared) adopt_column(routes, *input, place);
      }
      if (!bindings.contains(input)) bindings[input] = bind_declared(routes, *input);
    }
    for (auto* const port : joined) {
      auto& input = static_cast<JoinedInput&>(*port);
      bindings[port] = input.choose ? bind_chosen(graph, routes, input) : bind_joined(routes, input);
    }
    for (auto* const input : of_any_type) bindings[input] = bind_any(routes, *input);
    for (auto const* const inputs : {&joined, &of_any_type}) {
      for (auto* const input : *inputs) {
        for (auto const& binding : bindings[input]) routes.keep_unrounded(binding);
      }
    }
  }
}  // namespace sluice::detail
