// The commands that run no job.

#include <fmt/format.h>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Registry.h"

namespace sluice::cli {
  namespace {
    std::string describe_port(detail::Port const& port) {
      std::string text;
      for (auto const& column : port.columns) {
        text += fmt::format("{}{} ({}{})", text.empty() ? "" : ", ", column.name, name_of(column.type),
                            column.fallback ? fmt::format(", {} if missing", *column.fallback) : "");
      }
      return fmt::format("on the {}: {}", port.side == detail::Side::host ? "host" : "device",
                         text.empty() ? "any columns" : text);
    }
  }  // namespace

  void check(JobOptions const& options) {
    auto const modules = detail::check_job(load_configuration(options));
    fmt::print("{} is sound. Its modules run in this order:\n", options.configuration);
    for (auto const& module : modules) fmt::print("  {} ({})\n", module.name, module.type);
  }

  void list_modules() {
    for (auto const& [name, type] : detail::module_types()) {
      std::unique_ptr<Module> const module(type.make());
      fmt::print("{:<18}{:<10}{}\n", name + " ", detail::kind_of(*module), type.description);
    }
  }

  void describe_module(std::string const& name) {
    auto const& type = detail::find_module_type(name, "");
    std::unique_ptr<Module> const module(type.make());
    fmt::print("{} ({}): {}\n\n", name, detail::kind_of(*module), type.description);
    for (auto const* const input : module->inputs) fmt::print("  reads '{}' {}\n", input->name, describe_port(*input));
    for (auto const* const output : module->outputs)
      fmt::print("  makes '{}' {}\n", output->name, describe_port(*output));
    for (auto const* const parameter : module->parameters) {
      auto const status = parameter->required      ? "required"
                          : parameter->has_default ? "default " + parameter->value_text()
                                                   : "optional";
      fmt::print("\n  {}: {}, {}\n      {}\n", parameter->key, detail::expected_form(parameter->value), status,
                 parameter->description);
    }
  }
}  // namespace sluice::cli
