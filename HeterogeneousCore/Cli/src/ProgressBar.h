#pragma once

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice::cli {
  /// One line on stderr, redrawn in place, and only if that is a terminal.
  class ProgressBar {
   public:
    ProgressBar();
    ~ProgressBar() { erase(); }
    ProgressBar(ProgressBar const&) = delete;
    ProgressBar& operator=(ProgressBar const&) = delete;

    void show(detail::Progress const& progress);
    void erase() noexcept;

   private:
    bool on_terminal_;
    bool drawn_ = false;
    double drawn_at_seconds_ = 0;
  };
}  // namespace sluice::cli
