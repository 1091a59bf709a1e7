#include "python/src/ConfigurationBindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "python/src/Bindings.h"
#include "python/src/Products.h"

namespace sluice::python {
  namespace {
    using detail::Configuration;
    using detail::Section;

    constexpr char const* origin = "Python";

    detail::Setting to_setting(nb::handle value) {
      if (nb::isinstance<nb::bool_>(value)) return detail::make_setting(nb::cast<bool>(value), origin);
      if (nb::isinstance<nb::str>(value)) return detail::make_setting(nb::cast<std::string>(value), origin);
      if (std::int64_t whole = 0; nb::isinstance<nb::int_>(value) && nb::try_cast(value, whole))
        return detail::make_setting(whole, origin);
      if (nb::isinstance<nb::dict>(value)) {
        detail::Setting::Table table;
        for (auto const [key, item] : nb::borrow<nb::dict>(value)) {
          table.keys.push_back(nb::cast<std::string>(key));
          table.values.push_back(to_setting(item));
        }
        return {std::move(table), std::nullopt, origin};
      }
      if (!nb::isinstance<nb::list>(value)) return detail::make_setting(nb::cast<double>(value), origin);
      std::vector<detail::Setting> items;
      for (auto const item : value) items.push_back(to_setting(item));
      return {std::move(items), std::nullopt, origin};
    }

    nb::object from_setting(detail::Setting const& setting) {
      return std::visit(
          []<class Value>(Value const& value) -> nb::object {
            if constexpr (std::is_same_v<Value, detail::Setting::Table>) {
              nb::dict table;
              for (std::size_t i = 0; i < value.keys.size(); ++i)
                table[value.keys[i].c_str()] = from_setting(value.values[i]);
              return table;
            } else if constexpr (std::is_same_v<Value, std::vector<detail::Setting>>) {
              nb::list items;
              for (auto const& item : value) items.append(from_setting(item));
              return items;
            } else if constexpr (std::is_same_v<Value, std::monostate>) {
              throw ConfigError("the configuration has a date, which no key takes");
            } else {
              return nb::cast(value);
            }
          },
          setting.value);
    }

    /// By key: the value, where it was set, and the folder that its paths start from.
    nb::dict settings_of(Section const& section) {
      nb::dict all;
      for (auto const& [key, setting] : section.settings) {
        auto const folder = setting.folder.empty() ? setting.folder : absolute(setting.folder);
        all[key.c_str()] = nb::make_tuple(from_setting(setting), setting.origin, folder.string());
      }
      return all;
    }

    void set_origin(detail::Setting& setting, std::string const& where, std::string const& folder) {
      setting.origin = where;
      setting.folder = folder;
      auto* const table = std::get_if<detail::Setting::Table>(&setting.value);
      if (auto* const items = table ? &table->values : std::get_if<std::vector<detail::Setting>>(&setting.value)) {
        for (auto& item : *items) set_origin(item, where, folder);
      }
    }

    std::optional<std::string> text_of(Section const& section, std::string const& key) {
      auto const found = section.settings.find(key);
      auto const* const text =
          found == section.settings.end() ? nullptr : std::get_if<std::string>(&found->second.value);
      return text ? std::optional(*text) : std::nullopt;
    }

    /// (kind, its products with whether Python can read each, whether it writes to standard output unless told a path,
    /// the keys that name other modules, whether it may reject an event)
    auto describe_type(Configuration const& configuration, std::string const& name, std::string const& type) {
      detail::load_plugins_of(configuration);
      std::unique_ptr<Module> const module(detail::find_module_type(type, fmt::format("module '{}': ", name)).make());
      std::vector<std::pair<std::string, bool>> products;
      for (auto const* const output : module->outputs)
        products.emplace_back(output->name, python_can_read(output->type));
      bool const prints = std::ranges::any_of(module->parameters, [](auto const* parameter) {
        return parameter->key == "path" && parameter->texts() == std::vector<std::string>{"-"};
      });
      std::vector<std::string> keys{"only_if"};
      for (auto const* const input : module->inputs) keys.push_back(input->reads.key);
      for (auto const* const list : module->lists) keys.push_back(list->reads.key);
      for (auto const* const reader : module->accumulator_readers) keys.push_back(reader->reads.key);
      return std::tuple(detail::kind_of(*module), products, prints, keys, module->may_reject());
    }
  }  // namespace

  detail::Section& section_of(Configuration& configuration, std::optional<std::string> const& name) {
    if (!name) return configuration.job;
    if (*name == "source") return configuration.source;
    auto& modules = configuration.modules;
    auto const found = std::ranges::find(modules, *name, &Section::name);
    return found != modules.end() ? *found : modules.emplace_back(Section{*name, origin, {}});
  }

  void bind_configurations(nb::module_& module) {
    using Self = Configuration&;
    nb::class_<Configuration>(module, "Configuration")
        .def("__init__", [](Configuration* self) { new (self) Configuration(Configuration::from_text("", origin)); })
        .def_static("from_file", &Configuration::from_file)
        .def("copy", [](Self self) { return Configuration(self); })
        .def("modules",
             [](Self self) {
               std::vector<std::string> names{"source"};
               for (auto const& section : self.modules) names.push_back(section.name);
               return names;
             })
        .def("has_module",
             [](Self self, std::string const& name) {
               return name == "source" || std::ranges::count(self.modules, name, &Section::name) > 0;
             })
        .def(
            "text",
            [](Self self, std::optional<std::string> const& name, std::string const& key) {
              return text_of(section_of(self, name), key);
            },
            nb::arg().none(), nb::arg())
        .def(
            "has",
            [](Self self, std::optional<std::string> const& name, std::string const& key) {
              return section_of(self, name).settings.contains(key);
            },
            nb::arg().none(), nb::arg())
        .def(
            "set",
            [](Self self, std::optional<std::string> const& name, std::string const& key, nb::handle value) {
              section_of(self, name).settings.insert_or_assign(key, to_setting(value));
            },
            nb::arg().none(), nb::arg(), nb::arg())
        .def("remove",
             [](Self self, std::string const& name) {
               if (name == "source") self.source.settings.clear();
               std::erase_if(self.modules, [&](Section const& section) { return section.name == name; });
             })
        .def(
            "settings",
            [](Self self, std::optional<std::string> const& name) { return settings_of(section_of(self, name)); },
            nb::arg().none())
        .def(
            "restore",
            [](Self self, std::optional<std::string> const& name, std::string const& key, nb::handle value,
               std::string const& where, std::string const& folder) {
              set_origin(section_of(self, name).settings[key] = to_setting(value), where, folder);
            },
            nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
        .def("describe", &describe_type);
  }
}  // namespace sluice::python
