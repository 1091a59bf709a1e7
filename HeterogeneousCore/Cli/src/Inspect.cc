// The commands that run no job.

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Jit/interface/JitCache.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice::cli {
  namespace {
    std::string_view name_of(sluice::Side side) { return side == sluice::Side::host ? "host" : "device"; }

    std::string describe_port(detail::Port const& port) {
      auto text = port.type.identity ? detail::name_of(port.type) : "";
      for (auto const& column : port.type.columns) {
        text += fmt::format("{}{} ({}{})", text.empty() ? "" : ", ", column.name, detail::describe_type(column),
                            column.fallback ? fmt::format(", {} if missing", *column.fallback) : "");
      }
      return fmt::format("on the {}: {}", name_of(port.side), text.empty() ? "any columns" : text);
    }

    /// Any other name, such as a folder's or a pipe's, is left to the first format of tables.
    TableFunctions const& table_functions(std::string const& path) {
      detail::module_types();  // Loads the plugins.
      auto const extensions = table_extensions();
      if (extensions.empty()) throw ConfigError("the plugin IO is missing");
      // Writes then fail with an error.
      std::signal(SIGPIPE, SIG_IGN);
      std::signal(SIGXFSZ, SIG_IGN);
      auto const* const format = find_table_format(path);
      return *(format ? format : find_table_format(extensions.front()))->table;
    }
  }  // namespace

  void inspect(std::string const& path) {
    auto const& table = table_functions(path);
    auto const* const format = find_input_format(path);
    fmt::print("{}", (format && format->inspect ? format->inspect : table.inspect)(path));
  }

  void merge(std::vector<std::string> const& parts, std::string const& output) {
    table_functions(output).merge(parts, output);
  }

  void check(JobOptions const& options) {
    auto const configuration = load_configuration(options);
    auto const outline = detail::check_job(configuration);
    auto const compiled = detail::compile_job(configuration);
    fmt::print("{} is sound. Its modules run in this order:\n", options.configuration);
    for (auto const& module : outline.modules) fmt::print("  {} ({})\n", module.name, module.type);
    if (!outline.unneeded.empty()) fmt::print("Nothing needs these, so they do not run:\n");
    for (auto const& module : outline.unneeded) fmt::print("  {} ({})\n", module.name, module.type);
    for (auto const& sentence : compiled) fmt::print("{}\n", sentence);
  }

  void graph(JobOptions const& options) { fmt::print("{}", detail::draw_job(load_configuration(options))); }

  void cache(bool clears) {
    auto const before = jit_cache::status();
    if (before.folder.empty()) throw Error("there is no cache folder; set SLUICE_CACHE_DIR or HOME");
    if (clears) {
      jit_cache::clear();
      return fmt::print("Removed {} compiled program{} from {}\n", before.programs, before.programs == 1 ? "" : "s",
                        before.folder.string());
    }
    fmt::print("folder    {}\nprograms  {}\nbytes     {}\nlimit     {}\n", before.folder.string(), before.programs,
               before.bytes, before.limit_bytes);
  }

  void list_modules() {
    std::size_t longest = 0;
    for (auto const& entry : detail::module_types()) longest = std::max(longest, entry.first.size());
    for (auto const& [name, type] : detail::module_types()) {
      std::unique_ptr<Module> const module(type.make());
      fmt::print("{:<{}} {:<10}{}\n", name, longest, detail::kind_of(*module), type.description);
    }
  }

  void describe_module(std::string const& name) {
    auto const& type = detail::find_module_type(name, "");
    std::unique_ptr<Module> const module(type.make());
    fmt::print("{} ({}): {}\n\n", name, detail::kind_of(*module), type.description);
    for (auto const* const input : module->inputs) {
      fmt::print("  {} '{}' {}\n", input->optional ? "may read" : "reads", input->name, describe_port(*input));
    }
    for (auto* const list : module->lists) {
      fmt::print("  reads each of '{}' {}\n", list->reads.key, describe_port(list->add_item()));
    }
    for (auto const* const output : module->outputs) {
      fmt::print("  makes '{}' {}\n", output->name, describe_port(*output));
    }
    for (auto const* const accumulator : module->accumulators) {
      fmt::print("  accumulates '{}' on the {}\n", accumulator->name, name_of(accumulator->side));
    }
    for (auto const* const parameter : module->parameters) {
      auto const status = parameter->required      ? "required"
                          : parameter->has_default ? "default " + parameter->value_text()
                                                   : "optional";
      fmt::print("\n  {}: {}, {}\n      {}\n", parameter->key, detail::expected_form(parameter->value), status,
                 parameter->description);
    }
  }
}  // namespace sluice::cli
