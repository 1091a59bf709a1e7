#pragma once

#include <optional>
#include <vector>

#include "HeterogeneousCore/Launch/interface/detail/Recorder.h"
#include "HeterogeneousCore/Launch/src/CommandTimer.h"
#include "HeterogeneousCore/Launch/src/FailureWatch.h"
#include "HeterogeneousCore/Launch/src/Plan.h"
#include "HeterogeneousCore/Launch/src/Replayer.h"

namespace sluice::detail {
  /// Gives a plan to the stream: one upload with all argument tables, then one command for each group.
  class Issuer {
   public:
    Issuer(Recorder& recorder, FailureWatch& failures) : timer(recorder), recorder_(&recorder), failures_(&failures) {}

    void issue(Plan& plan);

    /// From now on launches check their views, and each command is waited for.
    void debug();

    CommandTimer timer;
    bool replays = false;

   private:
    /// Where a group's rows and block numbers go in the upload.
    struct Layout {
      Grid grid{};
      std::size_t rows_offset = 0;
      std::size_t first_block_offset = 0;
      std::size_t guards_offset = 0;
      bool even = true;
    };

    Layout lay_out(Group const& group, std::size_t& table_bytes);
    /// Issues the groups from `first` on that are a kernel and nothing else, and returns their number.
    std::size_t issue_kernels(Plan& plan, std::size_t first);
    void issue_named(Group const& group, Grid const& grid);
    void issue_group(Group const& group, Grid const& grid);
    void await_group();

    Recorder* recorder_;
    FailureWatch* failures_;
    std::optional<PinnedBuffer<BoundsFault>> bounds_fault_;
    std::vector<Layout> layouts_;
    std::vector<KernelLaunch> launches_;
    Replayer replayer_;
  };
}  // namespace sluice::detail
