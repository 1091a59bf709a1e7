#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "plugins/IO/src/EventReader.h"

namespace sluice::io {
  /// A source of one table, with the columns that other modules ask for, from a list of files.
  class FileSource : public Source {
   public:
    void prepare() override;

   protected:
    OpenOutput const& table() const { return table_; }

    std::unique_ptr<EventReader> open_files();

   private:
    detail::Survey survey(detail::SurveyRequest const& request);

    Parameter<std::vector<std::filesystem::path>> files_{
        this, "files", {}, "CSV files, plain or gzip; '-' is standard input"};
    Parameter<detail::Entries> columns_{this, "columns", std::nullopt,
                                        "The types of columns, and their order in a file without a header"};
    OpenOutput table_{this, "table"};
    Schema typed_;
    bool feeds_expressions_ = false;
    std::shared_ptr<detail::InputFile> surveyed_;
  };
}  // namespace sluice::io
