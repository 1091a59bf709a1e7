#pragma once

#include <filesystem>
#include <vector>

#include "HeterogeneousCore/Framework/src/runtime/PreparedJob.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice::detail {
  /// Where a job's finished parts wait to be gathered: beside its first output file, or else in the working directory.
  /// One process at a time holds it.
  class PartsFolder {
   public:
    /// Starts afresh with `count` parts, unless it `resumes` and finds some. Throws `ConfigError` if those are of
    /// another job.
    PartsFolder(PreparedJob const& job, JobIdentity const& identity, std::size_t count, bool resumes);
    PartsFolder(PartsFolder const&) = delete;
    PartsFolder& operator=(PartsFolder const&) = delete;

    std::filesystem::path const& path() const { return path_; }

    /// The fresh ones have yet to run.
    std::vector<PreparedJob::Part> const& parts() const { return parts_; }

    static std::filesystem::path journal_in(std::filesystem::path const& folder, std::size_t part);

    /// Leaves what is not Sluice's.
    void remove() const;

   private:
    void lock();
    void remove_parts() const;

    std::filesystem::path path_;
    FileDescriptor manifest_;
    std::vector<PreparedJob::Part> parts_;
  };
}  // namespace sluice::detail
