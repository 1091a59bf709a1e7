#include "HeterogeneousCore/Framework/interface/StoredAccumulator.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice {
  namespace {
    /// Undoes what the provenance does to a parameter.
    template <class T>
    void read_value(nlohmann::ordered_json const& json, T& value) {
      if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>());
      } else if constexpr (std::is_arithmetic_v<T>) {
        value = json.get<T>();
      } else if constexpr (std::is_constructible_v<T, std::string>) {
        value = json.get<std::string>();
      } else if constexpr (std::is_same_v<T, Entries>) {
        for (auto const& [name, item] : json.items()) {
          auto& entry =
              value.emplace_back(name, false, item.is_string() ? item.template get<std::string>() : item.dump());
          if (item.is_boolean()) entry.value = item.template get<bool>();
          if (item.is_number_integer()) entry.value = item.template get<std::int64_t>();
          if (item.is_number_float()) entry.value = item.template get<double>();
          if (item.is_string()) entry.value = entry.text;
        }
      } else {
        value.clear();
        for (auto const& item : json) read_value(item, value.emplace_back());
      }
    }

  }  // namespace

  AccumulatorKind stored_accumulator(std::string const& module_entry, std::string const& name) {
    auto const described = nlohmann::ordered_json::parse(module_entry);
    auto const context = "its sums need the plugin that made them, on SLUICE_PLUGIN_PATH: ";
    std::shared_ptr<Module> const module(detail::find_module_type(described.at("type"), context).make());
    auto const& values = described.at("parameters");
    for (auto* const parameter : module->parameters) {
      parameter->is_final = true;
      if (!values.contains(parameter->key)) continue;
      std::visit([&](auto& value) { read_value(values[parameter->key], value); }, parameter->value);
      parameter->given = true;
    }
    for (auto* const list : module->lists) {
      for (auto const& reference : list->reads.texts()) list->add_item().reads.value = reference;
    }
    module->prepare();
    auto const port = std::ranges::find(module->accumulators, name, &detail::AccumulatorPort::name);
    if (port == module->accumulators.end()) throw Error("its module has no accumulator {}", excerpt(name));
    return {"", name, (*port)->words(), [module, port = *port](TallyWords sums) { return port->table(sums); }};
  }
}  // namespace sluice
