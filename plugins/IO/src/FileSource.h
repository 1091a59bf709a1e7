#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"
#include "plugins/IO/src/EventReader.h"

namespace sluice::io {
  /// A source of one table, with the columns that other modules ask for, from a list of files.
  class FileSource : public Source {
   public:
    void prepare() override {
      files_.require(std::ranges::count(*files_, "-") < 2, "standard input can be read only once");
    }

   protected:
    OpenOutput const& table() const { return table_; }

    std::unique_ptr<EventReader> open_files() const {
      if (files_->empty())
        throw ConfigError("there is no input; name files after the configuration, or '-' for standard input");
      if (table_.schema().empty()) throw ConfigError("no module reads a column of the input");
      return std::make_unique<EventReader>(std::vector<std::string>(files_->begin(), files_->end()), table_.schema());
    }

   private:
    Parameter<std::vector<std::filesystem::path>> files_{
        this, "files", {}, "CSV files, plain or gzip; '-' is standard input"};
    OpenOutput table_{this, "table"};
  };
}  // namespace sluice::io
