#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Cli/src/Launcher.h"
#include "HeterogeneousCore/Cli/src/ProgressBar.h"
#include "HeterogeneousCore/Cli/src/ReportFile.h"
#include "HeterogeneousCore/Cli/src/Signals.h"
#include "HeterogeneousCore/Cli/src/Summary.h"
#include "HeterogeneousCore/Cli/src/TraceFile.h"
#include "HeterogeneousCore/Framework/interface/detail/ConversionJob.h"
#include "HeterogeneousCore/Framework/interface/detail/OwnFile.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::cli {
  namespace {
    /// So that a mistake that all would find is reported once.
    template <class Action>
    void rank_0_first(detail::Ranks* ranks, Action action) {
      bool const is_first = !ranks || ranks->rank() == 0;
      if (is_first) action();
      if (ranks) ranks->exchange("");
      if (!is_first) action();
    }

    void check_side_files(JobOptions const& options, detail::Configuration const& configuration) {
      if (!options.report && !options.trace) return;
      auto const outline = detail::check_job(configuration);
      for (auto const& file : {options.report, options.trace}) {
        if (file) detail::require_outside({*file}, outline.outputs);
      }
      auto taken = outline.files;
      if (options.report) {
        detail::require_own_file("report", *options.report, taken, configuration);
        taken.push_back(*options.report);
      }
      if (options.trace) detail::require_own_file("trace", *options.trace, taken, configuration);
    }

    /// Only a job that has thereby lost no file ends quietly.
    [[noreturn]] void end_for_lost_reader(JobOptions const& options, detail::Configuration const& configuration) {
      auto outputs = detail::check_job(configuration).outputs;
      if (options.report && !is_stream(*options.report)) outputs.push_back(*options.report);
      if (outputs.empty()) end_by_sigpipe();
      throw Error("the reader of standard output has gone, so the job has stopped without writing '{}'",
                  outputs.front());
    }

    /// `ranks` is null unless the job runs in parts. Then only one of them has a report.
    std::optional<detail::Report> run_observed(JobOptions const& options, detail::Configuration const& configuration,
                                               detail::Ranks* ranks) {
      ProgressBar bar;
      SkipLog skips;
      std::optional<TraceFile> trace;
      detail::JobObserver observer;
      observer.on_start = [&](detail::Execution const& execution) {
        if (!options.quiet) print_start(execution);
        if (options.trace) trace.emplace(*options.trace, execution);
      };
      if (options.trace) observer.on_trace = [&](auto const& spans) { trace.value().add(spans); };
      if (!options.quiet && (!ranks || ranks->rank() == 0)) {
        observer.on_progress = [&](detail::Progress const& progress) { bar.show(progress); };
      }
      observer.on_skip = [&](std::string const& failure) {
        bar.erase();
        skips.add(failure);
      };
      observer.on_last_event = [&] { bar.erase(); };
      observer.on_success = [&](detail::Report const& report, Publication& publication) {
        if (trace) trace->stage(publication);
        if (options.report) stage_report(*options.report, report, publication);
      };
      auto report = ranks ? detail::run_in_parts(configuration, observer, *ranks, options.resumes)
                          : detail::run_job(configuration, observer);
      if (report) print_skipped(*report);
      return report;
    }
  }  // namespace

  detail::Configuration load_configuration(JobOptions const& options) {
    auto configuration = options.converts ? detail::conversion_job(options.inputs.at(0), options.output.value_or(""))
                                          : detail::Configuration::from_file(options.configuration);
    for (std::string_view const assignment : options.assignments) {
      auto const equals = assignment.find('=');
      if (equals == std::string_view::npos) throw ConfigError("--set needs KEY=VALUE, not '{}'", assignment);
      auto const key = assignment.substr(0, equals);
      configuration.set(key, assignment.substr(equals + 1), fmt::format("--set {}", key));
    }
    for (auto const& [key, value] : options.job_flags) configuration.set("job." + key, value, "--" + key);
    configuration.inputs = options.inputs;
    configuration.output = options.output;
    return configuration;
  }

  ExitStatus run(JobOptions const& options) {
    handle_signals();
    detail::Ranks alone;
    auto* const joined = join_ranks();
    auto* const ranks = !joined && options.resumes ? &alone : joined;
    detail::Configuration configuration;
    rank_0_first(ranks, [&] {
      configuration = load_configuration(options);
      if (!joined && !configuration.job.settings.contains("shard")) refuse_unshared_tasks();
      if (ranks && (options.trace || configuration.job.settings.contains("memory_log"))) {
        throw ConfigError("a job in parts has no one trace or memory log; run it without MPI and --resume");
      }
      if (!ranks || ranks->rank() == 0) check_side_files(options, configuration);
    });
    std::optional<detail::Report> report;
    try {
      report = run_observed(options, configuration, ranks);
    } catch (Error const& error) {
      if (!interrupted() && has_lost_reader()) end_for_lost_reader(options, configuration);
      if (!interrupted()) throw;
      fmt::print(stderr, "sluice: interrupted, with nothing kept: {}\n", error.what());
      return was_interrupted;
    }
    if (!report) return done;
    if (report->interrupted) {
      print_interruption(*report);
      return was_interrupted;
    }
    if (!options.quiet) print_summary(*report);
    return done;
  }
}  // namespace sluice::cli
