#include "HeterogeneousCore/Cli/src/ProgressBar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace sluice::cli {
  namespace {
    constexpr double seconds_between_draws = 0.1;
    constexpr std::size_t bar_width = 30;
    constexpr char const* clear_line = "\r\033[K";
  }  // namespace

  ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

  void ProgressBar::show(detail::Progress const& progress) {
    if (!on_terminal_ || progress.seconds < drawn_at_seconds_ + seconds_between_draws) return;
    drawn_at_seconds_ = progress.seconds;
    drawn_ = true;
    std::string bar;
    if (progress.fraction) {
      double const fraction = std::clamp(*progress.fraction, 0.0, 1.0);
      auto const filled = std::string(static_cast<std::size_t>(fraction * bar_width), '#');
      bar = fmt::format("[{:<{}}] {:3.0f}%  ", filled, bar_width, 100 * fraction);
    }
    fmt::print(stderr, "{}{}{} events, {:.0f}/s", clear_line, bar, progress.events,
               static_cast<double>(progress.events) / progress.seconds);
  }

  void ProgressBar::erase() noexcept {
    if (drawn_) std::fputs(clear_line, stderr);
    drawn_ = false;
  }
}  // namespace sluice::cli
