#include "HeterogeneousCore/Framework/src/Pipeline.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/src/ApplySettings.h"
#include "HeterogeneousCore/Framework/src/CommandLineFiles.h"

namespace sluice::detail {
  namespace {
    /// Takes the key `type` out of the section.
    PipelineModule instantiate(Section& section, bool as_source) {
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
      auto const& found = find_module_type(*type, context);
      PipelineModule module{section.name, *type, section.origin, found.lacks_device_code && *found.lacks_device_code,
                            std::unique_ptr<Module>(found.make())};
      auto const kind = kind_of(*module.object);
      if (kind.empty()) throw ConfigError("{}{} derives from no kind of module", context, *type);
      if ((kind == "source") != as_source) {
        throw ConfigError("{}{} is a {}, so it belongs under {}", context, *type, kind,
                          as_source ? "[modules]" : "[source]");
      }
      return module;
    }

    void prepare(PipelineModule const& module) {
      try {
        module.object->prepare();
      } catch (std::exception const& error) {
        auto const located = [&](ParameterState const* p) {
          return std::string_view(error.what()).starts_with(p->origin);
        };
        if (std::ranges::any_of(module.object->parameters, located)) throw;
        throw ConfigError("{}: module '{}': {}", module.origin, module.name, error.what());
      }
    }
  }  // namespace

  Pipeline::Pipeline(Configuration const& configuration) {
    std::vector<Section> sections{configuration.source};
    sections.insert(sections.end(), configuration.modules.begin(), configuration.modules.end());
    for (auto& section : sections) modules.push_back(instantiate(section, modules.empty()));
    if (!configuration.inputs.empty()) set_inputs(configuration.inputs, modules.front(), sections.front());
    if (configuration.output) set_output(*configuration.output, modules, sections);
    for (std::size_t i = 0; i < modules.size(); ++i) {
      apply_settings(sections[i], *modules[i].object, fmt::format("module '{}'", modules[i].name));
      prepare(modules[i]);
    }
    bind_inputs(*this);
    require_distinct_outputs(modules);
  }

  std::vector<int> products_of(InputPort const& input) {
    return input.chosen_columns ? input.joined_products : std::vector{input.product};
  }
}  // namespace sluice::detail
