#include "HeterogeneousCore/Framework/src/graph/Graph.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/detail/ConversionJob.h"
#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"
#include "HeterogeneousCore/Framework/src/graph/ChooseCollections.h"
#include "HeterogeneousCore/Framework/src/graph/CommandLineFiles.h"
#include "HeterogeneousCore/Framework/src/graph/ModuleOrder.h"
#include "HeterogeneousCore/Framework/src/verify/Trial.h"

namespace sluice::detail {
  namespace {
    /// Takes the key `type` out of the section.
    GraphModule instantiate(Section& section, bool as_source, Configuration const& configuration) {
      auto const type_setting = section.settings.extract("type");
      auto const* const type = type_setting ? std::get_if<std::string>(&type_setting.mapped().value) : nullptr;
      if (!type) {
        throw ConfigError("{}: [{}{}] needs a type, as in type = \"{}\"; `sluice modules` lists them", section.origin,
                          as_source ? "" : "modules.", section.name, as_source ? "TableReader" : "Clue");
      }
      if (!as_source &&
          (section.name == "source" || section.name.empty() || section.name.find('.') != std::string::npos)) {
        throw ConfigError("{}: a module cannot be named '{}'; the name is empty, has a dot or is the source's",
                          section.origin, section.name);
      }
      auto const context = fmt::format("{}: module '{}': ", type_setting.mapped().origin, section.name);
      GraphModule module{section.name, as_source ? source_type_for(*type, configuration.inputs) : *type, section.origin,
                         false, section.object};
      if (!module.object) {
        auto const& found = find_module_type(module.type, context);
        module.lacks_device_code = found.lacks_device_code && *found.lacks_device_code;
        module.object.reset(configuration.trial && configuration.trial->is_watched() ? make_watched(module.type)
                                                                                     : found.make());
      }
      if (std::exchange(module.object->is_in_a_job, true)) {
        throw ConfigError("{}its object has been given to a job before; make a new one", context);
      }
      auto const kind = kind_of(*module.object);
      if (kind.empty()) throw ConfigError("{}{} derives from no kind of module", context, *type);
      if ((kind == "source") != as_source) {
        throw ConfigError("{}{} is a {}, so it belongs under {}", context, *type, kind,
                          as_source ? "[modules]" : "[source]");
      }
      if (!as_source && kind != "condition") {
        module.only_if = std::make_unique<ParameterState>(module.object.get(), "only_if", std::vector<std::string>(),
                                                          false, "Producers that must all have kept the event");
      }
      return module;
    }

    bool only_has_side_effects(Module const& module) {
      return kind_of(module) == "writer" || (kind_of(module) == "consumer" && module.accumulators.empty() &&
                                             std::ranges::count(module.inputs, Side::device, &InputPort::side) == 0);
    }

    /// A verification runs no writer, so none needs a path.
    void give_writers_paths(std::vector<GraphModule> const& modules, std::vector<Section>& sections) {
      for (std::size_t i = 0; i < modules.size(); ++i) {
        auto const* const path = path_parameter(modules[i]);
        if (path && path->required && !sections[i].settings.contains("path")) sections[i].set("path", modules[i].name);
      }
    }

    void expand_lists(Module& module) {
      for (auto* const list : module.lists) {
        for (auto const& reference : list->reads.texts()) {
          auto& item = list->add_item();
          item.reads.value = reference;
          item.reads.origin = list->reads.origin;
          module.inputs.push_back(&item);
        }
      }
    }

    void prepare(GraphModule const& module) {
      try {
        module.object->prepare();
      } catch (std::exception const& error) {
        std::string_view const message = error.what();
        auto const located = [&](ParameterState const* p) {
          auto const* const table = std::get_if<Entries>(&p->value);
          return message.starts_with(p->origin) ||
                 (table && std::ranges::any_of(*table, [&](Entry const& e) { return message.starts_with(e.origin); }));
        };
        if (std::ranges::any_of(module.object->parameters, located)) throw;
        throw ConfigError("{}: module '{}': {}", module.origin, module.name, error.what());
      }
    }
  }  // namespace

  Graph::Graph(Configuration const& configuration, bool will_run) {
    std::vector<Section> sections{configuration.source};
    sections.insert(sections.end(), configuration.modules.begin(), configuration.modules.end());
    for (auto& section : sections) modules.push_back(instantiate(section, modules.empty(), configuration));
    if (!configuration.inputs.empty()) set_inputs(configuration.inputs, modules.front(), sections.front());
    if (configuration.output) set_output(*configuration.output, modules, sections);
    if (configuration.trial) give_writers_paths(modules, sections);
    auto const configure = [](Section const& section, GraphModule const& module) {
      apply_settings(section, *module.object, fmt::format("module '{}'", section.name));
      expand_lists(*module.object);
      prepare(module);
    };
    for (std::size_t i = 0; i < modules.size(); ++i) configure(sections[i], modules[i]);
    auto* source = dynamic_cast<CollectionSource*>(modules.front().object.get());
    if (source && !source->has_collections(will_run)) source = nullptr;
    fuse_modules(*this, source);
    choose_collections(*this, source, [&](std::size_t original, std::string const& name) {
      auto section = configuration.modules[original - 1];
      configure(section, modules.emplace_back(instantiate(section, false, configuration)));
      modules.back().name = name;
    });
    connect_modules(*this);
    order = module_order(*this);
    check_gates(*this);
    for (auto const module : order) modules[module].is_needed = true;
    bind_columns(*this, will_run);
    require_distinct_outputs(modules, false);
    if (configuration.trial)
      std::erase_if(order, [&](auto place) { return only_has_side_effects(*modules[place].object); });
  }

  std::vector<std::size_t> Graph::modules_in_use() const {
    auto all = order;
    for (std::size_t number = 0; number < modules.size(); ++number) {
      if (modules[number].is_fused && !modules[number].is_needed) all.push_back(number);
    }
    return all;
  }

  std::vector<int> products_of(InputPort const& input) {
    if (input.product < 0) return {};
    return input.chosen_columns ? input.joined_products : std::vector{input.product};
  }
}  // namespace sluice::detail
