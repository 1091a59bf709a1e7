#include "plugins/IO/src/FileSource.h"

#include <algorithm>

#include "plugins/IO/src/HeaderSurvey.h"

namespace sluice::io {
  void FileSource::prepare() {
    files_.require(std::ranges::count(*files_, "-") < 2, "standard input can be read only once");
    for (auto const& entry : *columns_) typed_.push_back({entry.name, entry.number_type()});
    table_.survey = [this](detail::SurveyRequest const& request) { return survey(request); };
  }

  detail::Survey FileSource::survey(detail::SurveyRequest const& request) {
    detail::Survey found{typed_, std::nullopt, {std::string(run_column), std::string(event_column)}};
    feeds_expressions_ = request.needs_names;
    if (!request.needs_names && typed_.empty()) return found;
    std::optional<FileHeader> header;
    if (!files_->empty()) {
      if (!request.will_run && detail::is_pipe(files_->front())) return found;
      try {
        surveyed_ = std::make_shared<detail::InputFile>(files_->front());
      } catch (Error const&) {
        return found;  // The job will say so.
      }
      auto wanted = column_names(typed_);
      wanted.insert(wanted.end(), request.wanted.begin(), request.wanted.end());
      header = survey_header(*surveyed_, wanted);
      if (!header) return found;
    }
    if (header && header->is_there) return {typed_, header->names, header->keys};
    if (!typed_.empty()) found.names = column_names(typed_);
    // Otherwise the fields would get their names in the order in which expressions happen to use them.
    found.has_only_declared = header.has_value();
    return found;
  }

  std::unique_ptr<EventReader> FileSource::open_files() {
    if (files_->empty())
      throw ConfigError("there is no input; name files after the configuration, or '-' for standard input");
    if (table_.schema().empty()) throw ConfigError("no module reads a column of the input");
    ReadOptions options{.fields = column_names(typed_), .first_file = std::move(surveyed_)};
    for (auto const& column : table_.schema()) {
      if (feeds_expressions_ && column.type == ColumnType::float64 && !find_column(typed_, column.name)) {
        options.untyped.push_back(column.name);
      }
    }
    return std::make_unique<EventReader>(std::vector<std::string>(files_->begin(), files_->end()), table_.schema(),
                                         std::move(options));
  }
}  // namespace sluice::io
