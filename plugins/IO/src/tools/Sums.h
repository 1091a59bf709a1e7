#pragma once

#include <optional>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Accumulator.h"
#include "plugins/IO/src/files/FileRecord.h"
#include "plugins/IO/src/files/TableOutput.h"

namespace sluice::io {
  /// Writes an accumulator's sums as a table. A shard's record gets the sums themselves, since rounded results, and
  /// those of a kind such as an efficiency, cannot be added.
  class SumsOutput {
   public:
    SumsOutput(std::string const& path, std::vector<std::string> inputs, std::string const& provenance,
               AccumulatorKind kind, bool per_run);

    /// `run` counts only `per_run`.
    void add(TallyWords sums, std::uint64_t run);

    /// The output, ready to be published.
    TableOutput& end();

   private:
    struct Kept {
      std::uint64_t run;
      std::vector<std::pair<std::size_t, TallyWord>> words;  ///< Those that are not 0.
    };

    void flush();

    TableOutput output_;
    std::string provenance_;
    AccumulatorKind kind_;
    bool per_run_;
    bool is_shard_;
    std::vector<Kept> kept_;
    std::vector<std::uint64_t> runs_;
    TallyTable rows_;
  };

  /// Adds the sums in the records of shards, which are in order, and writes them as the whole job would have. `records`
  /// have the key "accumulator". It makes the module anew, for the accumulator to turn its sums into a table.
  class MergedSums {
   public:
    MergedSums(std::vector<Json> const& records, std::string const& whole_record, std::string const& path,
               std::vector<std::string> const& inputs);

    TableOutput& output() { return *ended_; }

   private:
    std::optional<SumsOutput> sums_;
    TableOutput* ended_ = nullptr;
  };
}  // namespace sluice::io
