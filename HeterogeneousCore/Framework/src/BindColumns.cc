#include <algorithm>

#include "HeterogeneousCore/Framework/src/Pipeline.h"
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

    /// An open output takes on each column that is asked of it.
    void request(Schema& schema, Column const& wanted, InputPort const& input) {
      auto const place = find_column(schema, wanted.name);
      if (!place) return schema.push_back(wanted);
      auto& column = schema[*place];
      if (column.fallback && wanted.fallback && column.fallback != wanted.fallback) {
        throw ConfigError("{} gives column '{}' another default than an earlier module does", input.reads.origin,
                          wanted.name);
      }
      if (!wanted.fallback) column.fallback.reset();
    }

    void bind_declared(Pipeline& pipeline, InputPort& input) {
      auto const& reference = std::get<std::string>(input.reads.value);
      auto& made = *pipeline.products[input.product].port;
      auto& columns = made.type.columns;
      check_type(input, made, reference);
      auto& bindings = pipeline.bindings[&input];
      if (input.type.form != ProductType::Form::table) bindings.push_back({input.product, 0});
      for (auto const& wanted : input.type.columns) {
        if (wanted.type == ColumnType::text && input.side == Side::device) {
          throw ConfigError("{} reads the text column '{}' on the device; text is for the host", input.reads.origin,
                            wanted.name);
        }
        bool const can_have = !made.offered || wanted.fallback || find_column(*made.offered, wanted.name);
        if (made.open && can_have && wanted.shape == ColumnShape::rows) request(columns, wanted, input);
        auto const place = find_column(columns, wanted.name);
        if (!place && (!wanted.fallback || wanted.shape == ColumnShape::links)) {
          throw ConfigError("{} needs a column '{}'{}, which '{}' lacks{}", input.reads.origin, wanted.name,
                            wanted.shape == ColumnShape::rows ? "" : " as " + describe_type(wanted), reference,
                            suggest(wanted.name, column_names(made.offered.value_or(columns))));
        }
        if (place && (columns[*place].type != wanted.type || columns[*place].shape != wanted.shape)) {
          throw ConfigError("{} needs column '{}' as {}, but '{}' has it as {}", input.reads.origin, wanted.name,
                            describe_type(wanted), reference, describe_type(columns[*place]));
        }
        bindings.push_back({input.product, place});
      }
    }

    /// What a module makes goes before a column of the same name in a file.
    Binding find_joined_column(Pipeline& pipeline, InputPort const& input, std::string const& name) {
      std::optional<Binding> found;
      OutputPort* open = nullptr;
      std::vector<std::string> known;
      for (int const product : input.joined_products) {
        auto* const made = pipeline.products[product].port;
        std::ranges::copy(column_names(made->type.columns), std::back_inserter(known));
        if (made->open) {
          open = made;
        } else if (auto const place = find_column(made->type.columns, name)) {
          if (found) throw ConfigError("{}: two of its inputs have a column '{}'", input.reads.origin, name);
          found = {product, place};
        }
      }
      if (found) return *found;
      if (!open) {
        throw ConfigError("{}: none of its inputs has a column '{}'{}", input.chosen_columns->origin, name,
                          suggest(name, known));
      }
      if (!find_column(open->type.columns, name)) open->type.columns.push_back({name, ColumnType::text});
      return {open->product, find_column(open->type.columns, name)};
    }

    void bind_joined(Pipeline& pipeline, JoinedInput& input) {
      auto names = input.chosen_columns->texts();
      bool const takes_all = names.empty();
      auto const references = input.reads.texts();
      for (std::size_t i = 0; i < references.size(); ++i) {
        auto const& made = *pipeline.products[input.joined_products[i]].port;
        check_type(input, made, references[i]);
        for (auto const& column : made.type.columns) {
          if (takes_all && std::ranges::count(names, column.name) == 0) names.push_back(column.name);
        }
      }
      if (names.empty()) input.chosen_columns->reject("no other module reads this source, so list the columns to take");
      for (auto const& name : names) {
        if (find_column(input.schema(), name)) input.chosen_columns->reject(fmt::format("it names '{}' twice", name));
        auto const binding = find_joined_column(pipeline, input, name);
        auto const& column = pipeline.products[binding.product].port->type.columns[binding.column.value_or(0)];
        input.type.columns.push_back(column);
        input.column_products.push_back(binding.product);
        input.flat_columns.push_back(
            {column.name, column.shape == ColumnShape::links ? ColumnType::text : column.type, column.fallback});
        pipeline.bindings[&input].push_back(binding);
      }
    }

    void close_offered_outputs(Pipeline& pipeline) {
      for (auto const& product : pipeline.products) {
        auto& made = *product.port;
        if (!made.offered) continue;
        for (auto const& column : *made.offered) {
          // Text stands for what the source cannot give, and fails the events if anything has asked for it.
          if (column.type != ColumnType::text && !find_column(made.type.columns, column.name))
            made.type.columns.push_back(column);
        }
        made.open = false;
      }
    }

    void bind_any(Pipeline& pipeline, InputPort& input) {
      auto const& made = *pipeline.products[input.product].port;
      input.type = made.type;
      if (input.takes == InputPort::Takes::any_type_where_made) input.side = made.side;
      if (made.type.to_device) input.side = Side::device;
      // Text, which only writers ask a file for, is no array.
      std::erase_if(input.type.columns, [](Column const& column) { return column.type == ColumnType::text; });
      bind_declared(pipeline, input);
    }

    /// Calls `bind(input)` for the inputs that `chooses` accepts.
    template <class Choose, class Bind>
    void bind_each(Pipeline& pipeline, Choose chooses, Bind bind) {
      for (std::size_t module = 0; module < pipeline.modules.size(); ++module) {
        bool const runs = std::ranges::count(pipeline.order, module) > 0;
        for (auto* const input : pipeline.modules[module].object->inputs) {
          if (input->product < 0 || !chooses(*input)) continue;
          // A module that does not run is checked too, but asks nothing of a file.
          if (runs || !(input->chosen_columns || pipeline.products[input->product].port->open)) bind(*input);
        }
      }
    }
  }  // namespace

  void bind_columns(Pipeline& pipeline) {
    auto const is_joined = [](InputPort const& input) { return input.chosen_columns != nullptr; };
    auto const takes_any = [](InputPort const& input) { return input.takes != InputPort::Takes::declared_type; };
    // Declared inputs first: they give an open output's columns their types.
    bind_each(
        pipeline, [&](InputPort const& input) { return !is_joined(input) && !takes_any(input); },
        [&](InputPort& input) { bind_declared(pipeline, input); });
    close_offered_outputs(pipeline);
    bind_each(pipeline, is_joined, [&](InputPort& input) { bind_joined(pipeline, static_cast<JoinedInput&>(input)); });
    bind_each(pipeline, takes_any, [&](InputPort& input) { bind_any(pipeline, input); });
  }
}  // namespace sluice::detail
