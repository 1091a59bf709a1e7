#pragma once

#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/RunJob.h"

namespace sluice::cli {
  /// A job's spans in the JSON trace format that Perfetto opens. They are written as they come, so memory stays bounded
  /// and a job that fails leaves its trace up to there.
  class TraceFile {
   public:
    TraceFile(std::string path, detail::Execution const& execution);
    ~TraceFile();

    void add(std::vector<detail::TraceSpan> const& spans);

    /// Throws if anything could not be written.
    void close();

   private:
    void write(std::string const& event);
    void check() const;

    std::string path_;
    std::ofstream file_;
    char const* separator_ = "\n";
    std::set<std::pair<std::size_t, int>> named_tracks_;
  };
}  // namespace sluice::cli
