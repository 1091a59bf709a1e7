#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "HeterogeneousCore/Framework/interface/RunJob.h"
#include "HeterogeneousCore/Framework/src/Runs.h"

namespace sluice::detail {
  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  /// Takes the place of the writers in one part of a job: it keeps their bytes, the runs and the accumulators' sums,
  /// in order. Only the same build of Sluice reads the file, so it has no format to keep.
  class Journal {
   public:
    /// The file appears under that name only when it is whole.
    explicit Journal(std::filesystem::path path);
    Journal(Journal const&) = delete;
    Journal& operator=(Journal const&) = delete;
    ~Journal();

    void begin_run(EventId const& first);
    void add(std::size_t stage, std::string_view bytes);
    void end_run(EventId const& last, Schedule const& schedule);
    void publish(Report const& report);

   private:
    template <class T>
    void put(T const& value) {
      put_bytes(&value, sizeof value);
    }
    void put_bytes(void const* data, std::size_t size);
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::filesystem::path temporary_;
    std::unique_ptr<std::FILE, CloseFile> file_;
  };

  /// Does to the writers and accumulators what the part would have done, and adds its figures to `total`. Those of
  /// the work that it took count only if it `is_fresh`. Stops at an interrupt.
  void replay_journal(std::filesystem::path const& path, Schedule const& schedule, Runs& runs, Report& total,
                      bool is_fresh);
}  // namespace sluice::detail
