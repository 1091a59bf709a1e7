#include <algorithm>

#include "HeterogeneousCore/Framework/src/Pipeline.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    /// Something of a module's that a configuration can name.
    struct Named {
      std::size_t module;
      std::string_view name;
    };

    /// A reference is "module.name", or "module" if that has just one. Returns its place in `all`.
    std::size_t find_named(Pipeline const& pipeline, std::vector<Named> const& all, std::string_view what,
                           ParameterState const& reads, std::string const& reference) {
      std::vector<std::string> known;
      for (auto const& [module, name] : all) {
        auto const& maker = pipeline.modules[module].name;
        auto const full_name = fmt::format("{}.{}", maker, name);
        bool const alone = std::ranges::count(all, module, &Named::module) == 1;
        if (reference == full_name || (alone && reference == maker)) return known.size();
        if (reference == maker) {
          throw ConfigError("{} reads '{}', which makes several {}s; name one, such as '{}'", reads.origin, reference,
                            what, full_name);
        }
        known.push_back(alone && reference.find('.') == std::string::npos ? maker : full_name);
      }
      if (std::ranges::count(pipeline.modules, reference, &PipelineModule::name) > 0) {
        throw ConfigError("{} reads '{}', which makes no {}", reads.origin, reference, what);
      }
      throw ConfigError("{} reads '{}', which no module makes{}", reads.origin, reference, suggest(reference, known));
    }

    void check_ports(PipelineModule const& module) {
      auto const& object = *module.object;
      auto const kind = kind_of(object);
      auto const refuse = [&](std::string_view why) {
        throw ConfigError("{}: module '{}' is a {}, which {}", module.origin, module.name, kind, why);
      };
      bool const has_context = kind == "producer" || kind == "consumer";
      if (kind == "source" && !object.inputs.empty()) refuse("cannot have inputs");
      if (!has_context && !object.accumulators.empty()) refuse("cannot have accumulators");
      bool const reaches_device = has_context || object.shares_device_memory;
      if (!reaches_device && std::ranges::count(object.inputs, Side::device, &InputPort::side) > 0) {
        refuse("can only have inputs on the host");
      }
      for (auto const* const port : object.outputs) {
        if (kind == "consumer" || kind == "writer") refuse("cannot have outputs");
        if (!reaches_device && port->side != Side::host) refuse("can only have outputs on the host");
        if (kind != "source" && port->open) refuse("cannot have an open output");
      }
      for (auto const* const accumulator : object.accumulators) {
        if (accumulator->words() == 0) refuse(fmt::format("must give '{}' its bins by `prepare`", accumulator->name));
      }
    }

    void connect_input(Pipeline const& pipeline, std::vector<Named> const& products, bool of_condition,
                       InputPort& input) {
      if (input.optional && std::get<std::string>(input.reads.value).empty()) return;
      for (auto const& reference : input.reads.texts()) {
        auto const product = find_named(pipeline, products, "product", input.reads, reference);
        if (of_condition && kind_of(*pipeline.modules[products[product].module].object) != "condition") {
          input.reads.reject("conditions can only read other conditions");
        }
        if (input.product < 0) input.product = static_cast<int>(product);
        if (input.chosen_columns) input.joined_products.push_back(static_cast<int>(product));
      }
      if (input.product < 0) input.reads.reject("it must name at least one product");
    }

    void connect_gates(Pipeline const& pipeline, PipelineModule& module) {
      std::vector<std::string> producers;
      for (auto const& other : pipeline.modules) {
        if (kind_of(*other.object) == "producer") producers.push_back(other.name);
      }
      for (auto const& name : module.only_if->texts()) {
        if (module.object->inputs.empty() && !module.object->accumulator_readers.empty()) {
          module.only_if->reject("it reads only accumulators, so put this on the module that fills them");
        }
        if (std::ranges::count(producers, name) == 0) {
          if (auto const other = std::ranges::find(pipeline.modules, name, &PipelineModule::name);
              other != pipeline.modules.end()) {
            module.only_if->reject(fmt::format("'{}' is a {}, which cannot reject an event; {}", name,
                                               kind_of(*other->object), name_a_filter));
          }
          module.only_if->reject(fmt::format("there is no producer '{}'{}", name, suggest(name, producers)));
        }
        module.gates.push_back(std::ranges::find(pipeline.modules, name, &PipelineModule::name) -
                               pipeline.modules.begin());
      }
    }
  }  // namespace

  void connect_modules(Pipeline& pipeline) {
    std::vector<Named> products;
    std::vector<Named> accumulators;
    std::vector<AccumulatorPort const*> accumulator_ports;
    for (std::size_t m = 0; m < pipeline.modules.size(); ++m) {
      check_ports(pipeline.modules[m]);
      for (auto* const port : pipeline.modules[m].object->outputs) {
        port->product = static_cast<int>(products.size());
        pipeline.products.push_back({m, port});
        products.push_back({m, port->name});
      }
      for (auto const* const port : pipeline.modules[m].object->accumulators) {
        accumulator_ports.push_back(port);
        accumulators.push_back({m, port->name});
      }
    }
    for (auto& module : pipeline.modules) {
      for (auto* const input : module.object->inputs) {
        connect_input(pipeline, products, kind_of(*module.object) == "condition", *input);
      }
      for (auto* const reader : module.object->accumulator_readers) {
        auto const found =
            find_named(pipeline, accumulators, "accumulator", reader->reads, reader->reads.texts().front());
        reader->accumulator = accumulator_ports[found];
        reader->maker = accumulators[found].module;
      }
      if (module.only_if) connect_gates(pipeline, module);
    }
  }
}  // namespace sluice::detail
