#pragma once

#include <filesystem>
#include <vector>

#include "HeterogeneousCore/Framework/src/graph/Graph.h"
#include "HeterogeneousCore/Utilities/interface/FileStamp.h"

// The files that the parameters of a job's modules name.

namespace sluice::detail {
  using Paths = std::vector<std::filesystem::path>;

  /// The writers' paths, streams among them.
  Paths written_files(Graph const& graph);

  /// What each other parameter names.
  std::vector<Paths> read_files(Graph const& graph);

  /// Throws `ConfigError` if a writer would replace a file that a module reads.
  void require_outputs_apart_from_inputs(Graph const& graph);

  /// Tells whether the source's files have stayed the same, whichever library reads them and however often.
  class InputWatch {
   public:
    explicit InputWatch(Graph const& graph);

    /// Throws an `Error` that names the first file that has not.
    void require_unchanged() const;

   private:
    std::vector<std::pair<std::string, FileStamp>> files_;
  };
}  // namespace sluice::detail
