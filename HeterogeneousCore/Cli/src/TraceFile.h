#pragma once

#include <set>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"

namespace sluice::cli {
  /// A job's spans in the JSON trace format that Perfetto opens. They are written as they come, so memory stays bounded
  /// and a job that fails leaves its trace up to there.
  class TraceFile {
   public:
    TraceFile(std::string const& path, detail::Execution const& execution);

    void add(std::vector<detail::TraceSpan> const& spans);

    /// With the outputs of a job that has succeeded.
    void stage(Publication& publication);

    /// Without `stage`, publishes what there is. It says nothing if that fails, since the job's own failure is the
    /// news.
    ~TraceFile();

   private:
    void write(std::string const& event);
    void flush();

    OutputFile file_;
    std::string buffer_;
    bool is_sound_ = true;  ///< False once it is staged, or a write has failed.
    char const* separator_ = "\n";
    std::set<std::pair<std::size_t, int>> named_tracks_;
  };
}  // namespace sluice::cli
