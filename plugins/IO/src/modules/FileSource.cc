#include "plugins/IO/src/modules/FileSource.h"

#include <algorithm>
#include <unordered_set>

#include "HeterogeneousCore/Table/interface/ColumnIndex.h"
#include "plugins/IO/src/csv/HeaderSurvey.h"
#include "plugins/IO/src/files/IconvStream.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  void FileSource::prepare() {
    files_.require(std::ranges::count(*files_, "-") < 2, "standard input can be read only once");
    encoding_.require(encoding_->empty() || is_known_encoding(*encoding_), "it must be a name that `iconv -l` lists");
    for (auto const& entry : *columns_) typed_.push_back({entry.name, entry.number_type()});
    for (auto const& entry : *rename_) {
      if (!std::holds_alternative<std::string>(entry.value) || entry.text.empty()) entry.reject("it must be a name");
      renames_.emplace_back(entry.name, entry.text);
    }
    table_.survey = [this](detail::SurveyRequest const& request) { return survey(request); };
  }

  /// The parameter itself changes, since it tells the job and its writers what the inputs are.
  void FileSource::expand_files() {
    auto* const files = *std::ranges::find(parameters, "files", &detail::ParameterState::key);
    files->value = expand_inputs(*files_);
  }

  /// A compared column of 64-bit integers keeps its type only if all files have it so. Any may have fractions.
  void FileSource::widen_mixed_integers(Schema& stored) const {
    for (auto const& name : compared_) {
      auto const place = find_column(stored, name);
      if (!place || !is_long_integer(stored[*place].type)) continue;
      auto const differs = [&](std::filesystem::path const& path) {
        if (!is_columnar(path.string())) return true;
        try {
          auto const other = survey_columnar(path.string(), {name}, {.renames = renames_, .tree = *tree_}).stored;
          auto const there = find_column(other, name);
          return there && other[*there].type != stored[*place].type;
        } catch (Error const&) {
          return false;  // The job will say so when it gets there.
        }
      };
      if (std::any_of(files_->begin() + 1, files_->end(), differs)) stored[*place].type = ColumnType::float64;
    }
  }

  detail::Survey FileSource::survey(detail::SurveyRequest const& request) {
    feeds_expressions_ = request.needs_names;
    compared_ = request.compared;
    auto wanted = column_names(typed_);
    wanted.insert(wanted.end(), request.wanted.begin(), request.wanted.end());
    bool const takes_all = request.wanted.empty() && !request.needs_names;
    ColumnIndex typed(typed_);
    std::optional<FileHeader> header;
    try {
      expand_files();
      if (auto const first = files_->empty() ? "-" : files_->front().string(); is_columnar(first)) {
        header = survey_columnar(first, wanted, {.renames = renames_, .tree = *tree_});
        widen_mixed_integers(header->stored);
      } else if (takes_all && !is_pipe(first)) {
        auto paths = files();
        std::erase_if(paths, [](auto const& path) { return is_columnar(path) || is_pipe(path); });
        LayoutRules const rules{.renames = renames_, .encoding = *encoding_};
        header = survey_by_shape(paths, rules, false);
        auto const lacks_type = [&](std::string const& name) {
          return !typed.find(name) && std::ranges::count(header->keys, name) == 0;
        };
        if (request.will_run && std::ranges::any_of(header->names, lacks_type)) {
          header = survey_by_shape(paths, rules, true);
        }
      }
    } catch (Error const&) {
      // `sluice check` can be run where the files are not. Without a header, `columns` names the fields.
      bool const may_lack_header = !typed_.empty() && !files_->empty() && !is_columnar(files_->front().string());
      if (request.will_run && !may_lack_header) throw;
    }
    if (!header) return survey_csv(request, wanted);
    detail::Survey found{takes_all ? Schema() : typed_, header->names, header->keys, false, header->stored};
    ColumnIndex in_file(header->stored);
    std::unordered_set<std::string_view> const keys(header->keys.begin(), header->keys.end());
    for (auto const& name : takes_all ? header->names : std::vector<std::string>()) {
      auto const chosen = typed.find(name);
      auto const stored = in_file.find(name);
      if (keys.contains(name)) continue;
      found.typed.push_back({name, chosen   ? typed_[*chosen].type
                                   : stored ? header->stored[*stored].type
                                            : ColumnType::text});
    }
    return found;
  }

  detail::Survey FileSource::survey_csv(detail::SurveyRequest const& request, std::vector<std::string> const& wanted) {
    detail::Survey found{typed_, std::nullopt, {std::string(run_column), std::string(event_column)}};
    if (!request.needs_names && typed_.empty()) return found;
    std::optional<FileHeader> header;
    if (!files_->empty()) {
      if (!request.will_run && is_pipe(files_->front())) return found;
      try {
        surveyed_ = std::make_shared<InputFile>(files_->front());
      } catch (Error const&) {
        return found;  // The job will say so.
      }
      header = survey_header(*surveyed_, wanted, {.renames = renames_, .encoding = *encoding_});
      if (!header) return found;
    }
    if (header && header->is_there) return {typed_, header->names, header->keys};
    if (!typed_.empty()) found.names = column_names(typed_);
    // Otherwise the fields would get their names in the order in which expressions happen to use them.
    found.has_only_declared = header.has_value();
    return found;
  }

  std::unique_ptr<EventReader> FileSource::open_files(Shard shard) {
    if (files_->empty())
      throw ConfigError("there is no input; name files after the configuration, or '-' for standard input");
    if (table_.schema().empty()) throw ConfigError("no module reads a column of the input");
    ReadOptions options{.fields = column_names(typed_),
                        .renames = renames_,
                        .tree = *tree_,
                        .encoding = *encoding_,
                        .shard = shard,
                        .first_file = std::move(surveyed_)};
    ColumnIndex typed(typed_);
    for (auto const& column : without_compared(table_.schema())) {
      if (feeds_expressions_ && column.type == ColumnType::float64 && !typed.find(column.name) &&
          std::ranges::count(compared_, column.name) == 0) {
        options.untyped.push_back(column.name);
      }
    }
    return std::make_unique<EventReader>(files(), table_.schema(), std::move(options));
  }
}  // namespace sluice::io
