#include <CLI/CLI.hpp>

#include <csignal>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Cli/src/Launcher.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::cli {
  namespace {
    /// Without `sets_way`, it leaves out the flags that say how the job is run.
    void add_job_flags(CLI::App& command, JobOptions& options, bool sets_way = true) {
      auto const job_flag = [&](std::string const& key, std::string const& form, std::string const& help) {
        auto const keep = [&options, key](std::string const& value) { options.job_flags[key] = value; };
        command.add_option_function<std::string>("--" + key, keep, help)
            ->type_name(form)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
      };
      if (sets_way)
        job_flag("backend", "NAME", "auto, cpu, cuda, hip, sycl or emulated; auto takes the faster of cpu and cuda");
      job_flag("devices", "LIST", "The devices to use, like 0,1,2");
      job_flag("threads", "N", "Host threads; all that the process may use by default");
      if (sets_way) job_flag("batch", "N", "The most events whose work is merged; 1 for the lowest latency");
      job_flag("events", "N", "Stop after N events; a generator makes that many");
      if (sets_way) job_flag("shard", "I/N", "Run only the part I of N, from 0; sluice merge joins the outputs");
      job_flag("seed", "N", "What the modules' random numbers start from");
      command.add_option("--set", options.assignments, "Set any value, as in modules.clue.dc=20")
          ->type_name("KEY=VALUE")
          ->allow_extra_args(false);
    }

    void add_job_files(CLI::App& command, JobOptions& options) {
      command.add_option("CONFIG", options.configuration, "The pipeline, in TOML")->required()->type_name("");
      command.add_option("INPUT", options.inputs, "Files, folders or patterns for the source; - is standard input")
          ->type_name("");
    }

    void add_job_options(CLI::App& command, JobOptions& options) {
      add_job_files(command, options);
      command.add_option("-o,--output", options.output, "The writer's path; its extension picks the format")
          ->type_name("PATH");
      add_job_flags(command, options);
    }

    void add_run_flags(CLI::App& command, JobOptions& options) {
      command.add_option("--report", options.report, "Write the job's figures as JSON")->type_name("FILE");
      command.add_option("--trace", options.trace, "Write the job's timeline, for Perfetto")->type_name("FILE");
      command.add_flag_callback(
          "--debug", [&] { options.job_flags["debug"] = "true"; },
          "Run each launch alone, with checked views, to pin a fault to its kernel and event");
      command.add_flag("--resume", options.resumes,
                       "Run in parts, and redo only those that no earlier run has finished");
      command.add_flag("--quiet", options.quiet, "Print nothing but errors");
    }

    int dispatch(int argc, char** argv) {
      CLI::App app("Runs pipelines of event-processing modules on CPUs and NVIDIA GPUs.", "sluice");
      app.set_version_flag("--version", "sluice " SLUICE_VERSION);
      app.require_subcommand(0, 1);

      JobOptions options;
      auto* const run_command = app.add_subcommand("run", "Run a pipeline");
      add_job_options(*run_command, options);
      add_run_flags(*run_command, options);
      std::string converted;
      auto* const convert_command =
          app.add_subcommand("convert", "Turn a table into another format, or a slide into OME-Zarr");
      convert_command->add_option("INPUT", converted, "Like hits.csv or slide.svs")->required()->type_name("");
      convert_command->add_option("OUTPUT", options.output, "Like hits.parquet or slide.zarr")
          ->required()
          ->type_name("");
      add_job_flags(*convert_command, options);
      add_run_flags(*convert_command, options);
      auto* const check_command = app.add_subcommand("check", "Check a configuration without running it");
      add_job_options(*check_command, options);
      auto* const verify_command =
          app.add_subcommand("verify", "Find what a pipeline's modules would get wrong on a GPU");
      add_job_files(*verify_command, options);
      verify_command
          ->add_option("-o,--output", options.output, "As for run, where a writer needs it; nothing is written")
          ->type_name("PATH");
      add_job_flags(*verify_command, options, false);
      std::string project;
      auto* const new_command =
          app.add_subcommand("new", "Write a plugin project with a module, a configuration and a test");
      new_command->add_option("NAME", project, "The new folder, whose name is also the module's")
          ->required()
          ->type_name("");
      auto* const graph_command = app.add_subcommand("graph", "Print a pipeline and its copies as Graphviz text");
      add_job_options(*graph_command, options);
      std::string type;
      auto* const modules_command = app.add_subcommand("modules", "List the module types, or describe one");
      modules_command->add_option("TYPE", type)->type_name("");
      auto* const devices_command = app.add_subcommand("devices", "List the devices of each back end");
      std::string action;
      auto* const cache_command = app.add_subcommand("cache", "Show or clear the cache of compiled code");
      cache_command->add_option("ACTION", action, "show, the default, or clear")
          ->check(CLI::IsMember({"show", "clear"}).description(""))
          ->type_name("");
      std::string left;
      std::string right;
      auto* const compare_command = app.add_subcommand("compare", "Say whether two outputs hold the same values");
      compare_command->add_option("A", left, "A table, or a folder of them")->required()->type_name("");
      compare_command->add_option("B", right, "Another")->required()->type_name("");
      std::string table;
      auto* const inspect_command =
          app.add_subcommand("inspect", "Print a table's columns, counts and provenance, or a slide's images");
      inspect_command->add_option("FILE", table)->required()->type_name("");
      std::vector<std::string> parts;
      auto* const merge_command = app.add_subcommand("merge", "Join the outputs of shards");
      merge_command->add_option("PARTS", parts, "Their files, or their folders")->required()->type_name("");
      merge_command->add_option("-o,--output", table, "A file, or a folder")->required()->type_name("PATH");

      try {
        app.parse(argc, argv);
      } catch (CLI::ParseError const& error) {
        return app.exit(error) == 0 ? done : wrong_usage;
      }
      options.converts = convert_command->parsed();
      if (options.converts) options.inputs = {converted};
      if (run_command->parsed() || options.converts) return run(options);
      if (compare_command->parsed()) return compare(left, right);
      if (verify_command->parsed()) return verify(options);
      if (check_command->parsed()) {
        check(options);
      } else if (new_command->parsed()) {
        new_project(project);
      } else if (inspect_command->parsed()) {
        inspect(table);
      } else if (merge_command->parsed()) {
        merge(parts, table);
      } else if (graph_command->parsed()) {
        graph(options);
      } else if (modules_command->parsed()) {
        type.empty() ? list_modules() : describe_module(type);
      } else if (cache_command->parsed()) {
        cache(action == "clear");
      } else if (devices_command->parsed()) {
        list_devices();
      } else {
        std::fputs(app.help().c_str(), stderr);
        return wrong_usage;
      }
      return done;
    }
  }  // namespace
}  // namespace sluice::cli

int main(int argc, char** argv) {
  // The parent may have left it ignored, and `| head` would then end in an error.
  std::signal(SIGPIPE, SIG_DFL);
  try {
    return sluice::cli::end_ranks(sluice::cli::dispatch(argc, argv));
  } catch (std::exception const& error) {
    std::fprintf(stderr, "sluice: error: %s\n", error.what());
    bool const is_usage = dynamic_cast<sluice::ConfigError const*>(&error) != nullptr;
    return sluice::cli::end_ranks(is_usage ? sluice::cli::wrong_usage : sluice::cli::job_failed);
  }
}
