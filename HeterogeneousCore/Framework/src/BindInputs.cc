#include <algorithm>

#include "HeterogeneousCore/Framework/src/Pipeline.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    void collect_products(Pipeline& pipeline) {
      for (std::size_t m = 0; m < pipeline.modules.size(); ++m) {
        auto const& module = pipeline.modules[m];
        auto const refuse = [&](std::string_view why) {
          throw ConfigError("{}: module '{}' is a {}, which {}", module.origin, module.name, kind_of(*module.object),
                            why);
        };
        if (m == 0 && !module.object->inputs.empty()) refuse("cannot have inputs");
        for (auto* const port : module.object->outputs) {
          if (m == 0 && port->side != Side::host) refuse("can only have outputs on the host");
          if (m != 0 && kind_of(*module.object) != "producer") refuse("cannot have outputs");
          if (m != 0 && port->open) refuse("cannot have an open output");
          port->product = static_cast<int>(pipeline.products.size());
          pipeline.products.push_back({m, port});
        }
      }
    }

    /// A reference is "module.product", or "module" if that makes just one.
    int find_product(Pipeline const& pipeline, InputPort const& input, std::string const& reference) {
      std::vector<std::string> known;
      for (auto const& product : pipeline.products) {
        auto const& maker = pipeline.modules[product.module];
        auto const full_name = maker.name + "." + product.port->name;
        bool const alone = maker.object->outputs.size() == 1;
        if (reference == full_name || (alone && reference == maker.name)) return product.port->product;
        if (reference == maker.name) {
          throw ConfigError("{} reads '{}', which makes several products; name one, such as '{}'", input.reads.origin,
                            reference, full_name);
        }
        known.push_back(alone && reference.find('.') == std::string::npos ? maker.name : full_name);
      }
      throw ConfigError("{} reads '{}', which no module makes{}", input.reads.origin, reference,
                        suggest(reference, known));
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
      input.product = find_product(pipeline, input, reference);
      auto& made = *pipeline.products[input.product].port;
      auto& bindings = pipeline.bindings[&input];
      for (auto const& wanted : input.columns) {
        if (wanted.type == ColumnType::text && input.side == Side::device) {
          throw ConfigError("{} reads the text column '{}' on the device; text is for the host", input.reads.origin,
                            wanted.name);
        }
        if (made.open) request(made.columns, wanted, input);
        auto const place = find_column(made.columns, wanted.name);
        if (!place && !wanted.fallback) {
          throw ConfigError("{} needs a column '{}', which '{}' lacks{}", input.reads.origin, wanted.name, reference,
                            suggest(wanted.name, column_names(made.columns)));
        }
        if (place && made.columns[*place].type != wanted.type) {
          throw ConfigError("{} needs column '{}' as {}, but '{}' has it as {}", input.reads.origin, wanted.name,
                            name_of(wanted.type), reference, name_of(made.columns[*place].type));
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
        std::ranges::copy(column_names(made->columns), std::back_inserter(known));
        if (made->open) {
          open = made;
        } else if (auto const place = find_column(made->columns, name)) {
          if (found) throw ConfigError("{}: two of its inputs have a column '{}'", input.reads.origin, name);
          found = {product, place};
        }
      }
      if (found) return *found;
      if (!open) {
        throw ConfigError("{}: none of its inputs has a column '{}'{}", input.chosen_columns->origin, name,
                          suggest(name, known));
      }
      if (!find_column(open->columns, name)) open->columns.push_back({name, ColumnType::text});
      return {open->product, find_column(open->columns, name)};
    }

    void bind_joined(Pipeline& pipeline, InputPort& input) {
      auto names = std::get<std::vector<std::string>>(input.chosen_columns->value);
      bool const takes_all = names.empty();
      for (auto const& reference : std::get<std::vector<std::string>>(input.reads.value)) {
        input.joined_products.push_back(find_product(pipeline, input, reference));
        for (auto const& column : pipeline.products[input.joined_products.back()].port->columns) {
          if (takes_all && std::ranges::count(names, column.name) == 0) names.push_back(column.name);
        }
      }
      if (input.joined_products.empty()) input.reads.reject("it must name at least one product");
      if (names.empty()) input.chosen_columns->reject("no other module reads this source, so list the columns to take");
      input.product = input.joined_products.front();
      for (auto const& name : names) {
        if (find_column(input.columns, name)) input.chosen_columns->reject(fmt::format("it names '{}' twice", name));
        auto const binding = find_joined_column(pipeline, input, name);
        input.columns.push_back(pipeline.products[binding.product].port->columns[binding.column.value_or(0)]);
        pipeline.bindings[&input].push_back(binding);
      }
    }
  }  // namespace

  void bind_inputs(Pipeline& pipeline) {
    collect_products(pipeline);
    // Declared inputs first: they give an open output's columns their types.
    for (bool const joined : {false, true}) {
      for (auto const& module : pipeline.modules) {
        for (auto* const input : module.object->inputs) {
          if ((input->chosen_columns != nullptr) == joined) (joined ? bind_joined : bind_declared)(pipeline, *input);
        }
      }
    }
  }
}  // namespace sluice::detail
