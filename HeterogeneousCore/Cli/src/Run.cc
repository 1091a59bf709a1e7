#include <csignal>
#include <cstdlib>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Cli/src/ProgressBar.h"
#include "HeterogeneousCore/Cli/src/ReportFile.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::cli {
  namespace {
    void on_signal(int) {
      if (interrupted()) std::_Exit(was_interrupted);
      detail::set_interrupted(true);
    }

    void announce(detail::Execution const& execution) {
      auto const device = execution.devices.front();
      std::string where = device.backend() == Backend::cuda ? fmt::format(" ({})", device.description()) : "";
      if (execution.backend_was_automatic && device.backend() == Backend::cpu) {
        where = fmt::format(" (no GPU: {})", device_count(Backend::cuda) == 0
                                                 ? why_unavailable(Backend::cuda)
                                                 : detail::why_unusable(Device(Backend::cuda)));
      }
      fmt::print(stderr, "sluice: running on {}{} with {} thread{}\n", name_of(device.backend()), where,
                 execution.threads, execution.threads == 1 ? "" : "s");
    }

    std::optional<detail::Report> run_until_interrupted(JobOptions const& options) {
      auto const configuration = load_configuration(options);
      if (options.report) check_report_path(*options.report, configuration, options.configuration);
      ProgressBar bar;
      detail::JobObserver observer;
      if (!options.quiet) {
        observer.on_start = announce;
        observer.on_progress = [&](detail::Progress const& progress) { bar.show(progress); };
        observer.on_last_event = [&] { bar.erase(); };
      }
      try {
        auto report = detail::run_job(configuration, observer);
        if (!report.interrupted) return report;
      } catch (Error const&) {
        // A signal often ends the writer of an input pipe too, and the cut input is then not the news.
        if (!interrupted()) throw;
      }
      return std::nullopt;
    }
  }  // namespace

  detail::Configuration load_configuration(JobOptions const& options) {
    auto configuration = detail::Configuration::from_file(options.configuration);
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
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
    // Writes then fail with an error, and the job can clean up after itself.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    auto const report = run_until_interrupted(options);
    if (!report) {
      fmt::print(stderr, "sluice: interrupted\n");
      return was_interrupted;
    }
    if (options.report) write_report(*options.report, *report);
    if (!options.quiet) {
      fmt::print(stderr, "sluice: {} event{} in {:.3f} s, {:.1f} events/s\n", report->events,
                 report->events == 1 ? "" : "s", report->seconds, events_per_second(*report));
    }
    return done;
  }
}  // namespace sluice::cli
