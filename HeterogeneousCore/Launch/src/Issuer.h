#pragma once

#include <vector>

#include "HeterogeneousCore/Launch/interface/Recorder.h"
#include "HeterogeneousCore/Launch/src/OverflowWatch.h"
#include "HeterogeneousCore/Launch/src/Plan.h"

namespace sluice::detail {
  /// Gives a plan to the stream: one upload with all argument tables, then one command for each group.
  class Issuer {
   public:
    Issuer(Recorder& recorder, WorkCounts& counts) : recorder_(&recorder), counts_(&counts) {}

    void issue(Plan& plan);

    OverflowWatch overflows;

   private:
    /// Where a group's rows and block numbers go in the upload.
    struct Layout {
      Grid grid{};
      std::size_t rows_offset = 0;
      std::size_t first_block_offset = 0;
      bool even = true;
    };

    Layout lay_out(Group const& group, std::size_t& table_bytes);
    void issue_group(Group const& group, Grid const& grid);

    Recorder* recorder_;
    WorkCounts* counts_;
    std::vector<Layout> layouts_;
  };
}  // namespace sluice::detail
