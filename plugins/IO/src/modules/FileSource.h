#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "plugins/IO/src/events/EventReader.h"

namespace sluice::io {
  /// A source of one table, with the columns that other modules ask for, from a list of files.
  class FileSource : public Source {
   public:
    void prepare() override;

   protected:
    OpenOutput const& table() const { return table_; }
    std::vector<std::string> files() const { return {files_->begin(), files_->end()}; }

    std::unique_ptr<EventReader> open_files(Shard shard = {});

   private:
    detail::Survey survey(detail::SurveyRequest const& request);
    detail::Survey survey_csv(detail::SurveyRequest const& request, std::vector<std::string> const& wanted);
    void expand_files();
    void widen_mixed_integers(Schema& stored) const;

    Parameter<std::vector<std::filesystem::path>> files_{
        this, "files", {}, "CSV, Parquet, Arrow or ROOT files, folders of them, or patterns; '-' is standard input"};
    Parameter<Entries> columns_{this, "columns", std::nullopt,
                                "The types of columns, and their order in a file without a header"};
    Parameter<Entries> rename_{this, "rename", std::nullopt, "For a column of the files, the name that modules use"};
    Parameter<std::string> tree_{this, "tree", std::nullopt, "The TTree or RNTuple, where a ROOT file has several"};
    Parameter<std::string> encoding_{this, "encoding", std::nullopt,
                                     "Of CSV without a byte-order mark, as iconv names it; by default UTF-8"};
    OpenOutput table_{this, "table"};
    Schema typed_;
    Renames renames_;
    bool feeds_expressions_ = false;
    std::vector<std::string> compared_;
    std::shared_ptr<InputFile> surveyed_;
  };
}  // namespace sluice::io
