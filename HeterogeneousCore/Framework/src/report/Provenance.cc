#include "HeterogeneousCore/Framework/src/report/Provenance.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;
    using OrderedJson = nlohmann::ordered_json;

    constexpr int format_version = 1;

    template <class T>
    OrderedJson described(T const& value) {
      if constexpr (std::is_same_v<T, fs::path>) {
        return (value.has_filename() ? value : value.parent_path()).filename().string();
      } else if constexpr (std::is_floating_point_v<T>) {
        // JSON has no infinity, and 0.1f should read as 0.1.
        auto const text = fmt::format("{}", value);
        return std::isfinite(value) ? OrderedJson(OrderedJson::parse(text).template get<double>()) : OrderedJson(text);
      } else if constexpr (std::is_same_v<T, Entries>) {
        auto table = OrderedJson::object();
        for (auto const& entry : value) {
          table[entry.name] = std::visit([](auto const& held) { return described(held); }, entry.value);
        }
        return table;
      } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        return value;
      } else {
        auto items = OrderedJson::array();
        for (auto const& item : value) items.push_back(described(item));
        return items;
      }
    }
  }  // namespace

  std::string provenance_of(Graph const& graph, Execution const& execution, JobIdentity const& identity) {
    OrderedJson json{{"format_version", format_version}, {"sluice_version", SLUICE_VERSION}, {"seed", execution.seed}};
    if (execution.events) json["events"] = *execution.events;
    if (auto const shard = execution.shard; !shard.is_whole()) {
      json["shard"] = {{"index", shard.index}, {"count", shard.count}};
      identity.write_to(json["shard"]);
    }
    if (auto text = static_cast<Source const&>(*graph.modules.front().object).attachment(); !text.empty())
      json["attachment"] = std::move(text);
    // Appended, since inserting by name would search all the earlier ones.
    auto& modules = (json["modules"] = OrderedJson::object()).get_ref<OrderedJson::object_t&>();
    modules.reserve(graph.modules.size());
    for (auto const number : graph.modules_in_use()) {
      auto const& module = graph.modules[number];
      auto parameters = OrderedJson::object();
      for (auto const* const parameter : module.object->parameters) {
        bool const is_output = parameter->key == "path" && kind_of(*module.object) == "writer";
        if (is_output || (!parameter->given && (!parameter->has_default || parameter == module.only_if.get())))
          continue;
        parameters[parameter->key] = std::visit([](auto const& value) { return described(value); }, parameter->value);
      }
      modules.emplace_back(module.name, OrderedJson{{"type", module.type}, {"parameters", std::move(parameters)}});
    }
    return json.dump(-1, ' ', true, OrderedJson::error_handler_t::replace);
  }
}  // namespace sluice::detail
