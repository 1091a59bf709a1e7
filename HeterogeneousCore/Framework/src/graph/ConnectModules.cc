#include <algorithm>
#include <unordered_map>

#include "HeterogeneousCore/Framework/src/graph/Graph.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {
    using ModuleNumbers = std::unordered_map<std::string_view, std::size_t>;

    /// The modules' products, or their accumulators, as a configuration names them.
    class References {
     public:
      References(Graph const& graph, ModuleNumbers const& numbers, std::string_view what)
          : graph_(graph), numbers_(numbers), what_(what), by_module_(graph.modules.size()) {}

      void add(std::size_t module, std::string_view name) {
        places_.try_emplace(fmt::format("{}.{}", graph_.modules[module].name, name), makers_.size());
        by_module_[module].push_back(name);
        makers_.push_back(module);
      }

      /// A reference is "module.name", or "module" if that has just one. Returns how many were added before it.
      std::size_t find(ParameterState const& reads, std::string const& reference) const {
        if (auto const found = places_.find(reference); found != places_.end()) return found->second;
        auto const module = numbers_.find(reference);
        if (module == numbers_.end()) {
          throw ConfigError("{} reads '{}', which no module makes{}", reads.origin, reference,
                            suggest(reference, choices(reference.find('.') != std::string::npos)));
        }
        auto const& names = by_module_[module->second];
        if (names.empty()) throw ConfigError("{} reads '{}', which makes no {}", reads.origin, reference, what_);
        auto const first = fmt::format("{}.{}", reference, names.front());
        if (names.size() == 1) return places_.at(first);
        throw ConfigError("{} reads '{}', which makes several {}s; name one, such as '{}'", reads.origin, reference,
                          what_, first);
      }

      std::size_t maker(std::size_t place) const { return makers_[place]; }

     private:
      std::vector<std::string> choices(bool in_full) const {
        std::vector<std::string> all;
        for (std::size_t module = 0; module < by_module_.size(); ++module) {
          auto const& maker = graph_.modules[module].name;
          for (auto const name : by_module_[module]) {
            all.push_back(in_full || by_module_[module].size() > 1 ? fmt::format("{}.{}", maker, name) : maker);
          }
        }
        return all;
      }

      Graph const& graph_;
      ModuleNumbers const& numbers_;
      std::string_view what_;
      std::vector<std::vector<std::string_view>> by_module_;
      std::vector<std::size_t> makers_;
      std::unordered_map<std::string, std::size_t> places_;  ///< By "module.name".
    };

    void check_ports(GraphModule const& module) {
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

    void connect_input(Graph const& graph, References const& products, bool of_condition, InputPort& input) {
      if (input.optional && std::get<std::string>(input.reads.value).empty()) return;
      for (auto const& reference : input.references) {
        auto const product = products.find(input.reads, reference);
        if (of_condition && kind_of(*graph.modules[products.maker(product)].object) != "condition") {
          input.reads.reject("conditions can only read other conditions");
        }
        if (input.product < 0) input.product = static_cast<int>(product);
        if (input.chosen_columns) input.joined_products.push_back(static_cast<int>(product));
      }
      if (input.product < 0) input.reads.reject("it must name at least one product");
    }

    std::vector<std::string> producer_names(Graph const& graph) {
      std::vector<std::string> producers;
      for (auto const& other : graph.modules) {
        if (kind_of(*other.object) == "producer") producers.push_back(other.name);
      }
      return producers;
    }

    void connect_gates(Graph const& graph, ModuleNumbers const& numbers, GraphModule& module) {
      for (auto const& name : module.only_if->texts()) {
        if (module.object->inputs.empty() && !module.object->accumulator_readers.empty()) {
          module.only_if->reject("it reads only accumulators, so put this on the module that fills them");
        }
        auto const gate = numbers.find(name);
        if (gate == numbers.end()) {
          module.only_if->reject(
              fmt::format("there is no producer '{}'{}", name, suggest(name, producer_names(graph))));
        }
        if (auto const kind = kind_of(*graph.modules[gate->second].object); kind != "producer") {
          module.only_if->reject(
              fmt::format("'{}' is a {}, which cannot reject an event; {}", name, kind, name_a_filter));
        }
        module.gates.push_back(gate->second);
      }
    }
  }  // namespace

  void connect_modules(Graph& graph) {
    ModuleNumbers numbers;
    References products(graph, numbers, "product");
    References accumulators(graph, numbers, "accumulator");
    std::vector<AccumulatorPort const*> accumulator_ports;
    for (std::size_t m = 0; m < graph.modules.size(); ++m) {
      check_ports(graph.modules[m]);
      numbers.emplace(graph.modules[m].name, m);
      for (auto* const port : graph.modules[m].object->outputs) {
        port->product = static_cast<int>(graph.products.size());
        graph.products.push_back({m, port});
        products.add(m, port->name);
      }
      for (auto const* const port : graph.modules[m].object->accumulators) {
        if (port->owner != graph.modules[m].object.get()) continue;
        accumulator_ports.push_back(port);
        accumulators.add(m, port->name);
      }
    }
    for (auto& module : graph.modules) {
      for (auto* const input : module.object->inputs) {
        connect_input(graph, products, kind_of(*module.object) == "condition", *input);
      }
      for (auto* const reader : module.object->accumulator_readers) {
        auto const found = accumulators.find(reader->reads, reader->reads.texts().front());
        reader->accumulator = accumulator_ports[found];
        reader->maker = accumulators.maker(found);
      }
      if (module.only_if) connect_gates(graph, numbers, module);
    }
  }
}  // namespace sluice::detail
