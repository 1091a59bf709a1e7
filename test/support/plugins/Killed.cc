#include <csignal>
#include <cstdlib>

#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace {
  /// By the environment, so that the job that is resumed has the same configuration.
  struct Killed : sluice::Consumer {
    void consume(sluice::ScopedContext& ctx) const override {
      char const* const event = std::getenv("KILL_AT_EVENT");
      if (event && event == std::to_string(ctx.event().number)) {
        std::raise(std::getenv("ONLY_STOP") ? SIGSTOP : SIGKILL);
      }
    }
  };
}  // namespace

SLUICE_MODULE(Killed, "Kills the process at the event that KILL_AT_EVENT names, or with ONLY_STOP stops it");
