#pragma once

#include <nlohmann/json.hpp>

#include "plugins/IO/src/files/FileRecord.h"

namespace sluice::io {
  /// The files that are to become one table.
  struct Parts {
    /// Where their records tell, puts them in the order of the job, and throws if one is missing, repeated, partial or
    /// of another job.
    explicit Parts(std::vector<std::string> files);

    std::vector<std::string> paths;
    std::vector<Json> records;  ///< Empty unless they are known to be shards.
    std::string whole_record;   ///< What the job would have stored.
  };

  /// Throws if the parts of a dataset among these files are shards of different jobs.
  void require_datasets_of_one_job(std::vector<std::string> const& paths);
}  // namespace sluice::io
