#include "HeterogeneousCore/Framework/interface/detail/Verify.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <future>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Cli/src/Findings.h"
#include "HeterogeneousCore/Cli/src/Signals.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "HeterogeneousCore/Utilities/interface/WholeFile.h"

namespace sluice::cli {
  namespace {
    void report_crashes() {
      auto const report = [](int) {
        constexpr std::string_view text =
            "sluice: error: a module has crashed while it was verified; look for a local array that is overrun "
            "through a pointer, or run it in a debugger\n";
        static_cast<void>(write_whole(STDERR_FILENO, text));
        ::_exit(job_failed);
      };
      for (int const signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(signal, report);
    }

    /// Runs jobs, and ends the process if a kernel never returns, since nothing can stop it.
    class Watchdog {
     public:
      void operator()(detail::Configuration const& configuration) {
        using namespace std::chrono_literals;
        auto const start = Clock::now();
        auto job = std::async(std::launch::async, [&] { detail::run_job(configuration); });
        while (job.wait_for(100ms) != std::future_status::ready) {
          if (interrupted() && job.wait_for(1s) != std::future_status::ready) std::_Exit(was_interrupted);
          // The first run is the watched one, which is by far the slowest.
          if (!first_run_ || Clock::now() - start < 20s + 30 * *first_run_) continue;
          fmt::print(stderr,
                     "sluice: error: order: the job hangs when its elements run in another order; no element "
                     "may wait for another\n");
          std::_Exit(job_failed);
        }
        if (!first_run_) first_run_ = Clock::now() - start;
        job.get();
      }

     private:
      using Clock = std::chrono::steady_clock;
      std::optional<Clock::duration> first_run_;
    };
  }  // namespace

  ExitStatus verify(JobOptions const& options) {
    handle_signals();
    report_crashes();
    for (auto const& input : options.inputs) {
      if (is_stream(input)) throw ConfigError("verify reads its input several times, so '{}' must be a file", input);
    }
    detail::Verification result;
    try {
      result = detail::verify(load_configuration(options), Watchdog());
    } catch (Error const&) {
      if (interrupted()) return was_interrupted;
      throw;
    }
    for (auto const& finding : result.findings) fmt::print("{}\n", describe(finding));
    std::fflush(stdout);
    for (auto const& note : result.notes) fmt::print(stderr, "sluice: not checked: {}\n", note);
    if (!result.findings.empty()) {
      fmt::print(stderr, "sluice: {}\n", counted(result.findings.size(), "finding"));
      return job_failed;
    }
    if (result.events == 0) throw Error("the input has no events, so nothing was verified");
    fmt::print(stderr, "sluice: no findings in {}, which ran\n  {}\n", counted(result.events, "event"),
               fmt::join(result.ways, "\n  "));
    return done;
  }
}  // namespace sluice::cli
