#pragma once

#include <filesystem>
#include <string_view>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/results/Runs.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::detail {
  /// Takes the place of the writers in one part of a job: it keeps their bytes, the runs and the accumulators' sums,
  /// in order. Only the same build of Sluice reads the file, so it has no format to keep.
  class Journal {
   public:
    /// The file appears under that name only when it is whole.
    explicit Journal(std::filesystem::path const& path) : file_(path) {}

    void begin_run(EventId const& first);
    void add(std::size_t stage, std::string_view bytes);
    void end_run(EventId const& last, Schedule const& schedule);
    void stage(Report const& report, Publication& publication);

   private:
    template <class T>
    void put(T const& value) {
      put_bytes(&value, sizeof value);
    }
    void put_bytes(void const* data, std::size_t size);

    OutputFile file_;
    std::string buffer_;
  };

  /// Does to the writers and accumulators what the part would have done, and adds its figures to `total`. Those of
  /// the work that it took count only if it `is_fresh`. Stops at an interrupt.
  void replay_journal(std::filesystem::path const& path, Schedule const& schedule, Runs& runs, Report& total,
                      bool is_fresh);
}  // namespace sluice::detail
