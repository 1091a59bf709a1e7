#include "HeterogeneousCore/Framework/interface/detail/Verify.h"

#include <fmt/ranges.h>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Cli/src/Findings.h"
#include "HeterogeneousCore/Cli/src/Signals.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::cli {
  ExitStatus verify(JobOptions const& options) {
    handle_signals();
    for (auto const& input : options.inputs) {
      if (is_stream(input)) throw ConfigError("verify reads its input several times, so '{}' must be a file", input);
    }
    detail::Verification result;
    try {
      result = detail::verify(load_configuration(options), [](auto const& one) { detail::run_job(one); });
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
