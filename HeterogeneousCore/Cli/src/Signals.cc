#include "HeterogeneousCore/Cli/src/Signals.h"

#include <poll.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/Publication.h"

namespace sluice::cli {
  namespace {
    std::atomic<bool> had_sigpipe{false};

    void on_interrupt(int) {
      // Between two renames, some outputs are new and some old.
      if (detail::set_interrupted(true) && !Publication::is_renaming()) std::_Exit(was_interrupted);
    }
  }  // namespace

  void handle_signals() {
    std::signal(SIGINT, on_interrupt);
    std::signal(SIGTERM, on_interrupt);
    std::signal(SIGPIPE, [](int) { had_sigpipe = true; });
    std::signal(SIGXFSZ, SIG_IGN);
  }

  bool has_lost_reader() {
    pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
    return had_sigpipe && ::poll(&output, 1, 0) > 0;
  }

  void end_by_sigpipe() {
    constexpr int shell_status = 128 + SIGPIPE;
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
    std::_Exit(shell_status);  // The signal may be blocked.
  }
}  // namespace sluice::cli
