#include <algorithm>
#include <fstream>
#include <numeric>
#include <ranges>

#include "HeterogeneousCore/Table/interface/ColumnIndex.h"
#include "plugins/IO/src/csv/HeaderSurvey.h"
#include "plugins/IO/src/events/ChunkQueue.h"
#include "plugins/IO/src/files/Partitions.h"
#include "plugins/IO/src/modules/FileSource.h"
#include "plugins/IO/src/tools/Parts.h"

// What a `FileSource` finds out about its inputs before the first event.

namespace sluice::io {
  namespace {
    /// Beyond this, opening each input twice costs more than it may save. A ROOT file takes far longer than others.
    std::size_t most_inputs_to_compare(FirstFile const& first) { return first.file().tree.empty() ? 10'000 : 64; }

    bool takes_all(SurveyRequest const& request) { return request.wanted.empty() && !request.needs_names; }

    /// Gives the output all columns but the keys, for a reader that names none.
    void type_all(Survey& survey, Schema const& configured) {
      ColumnIndex typed(configured);
      ColumnIndex in_file(survey.stored);
      std::unordered_set<std::string_view> const keys(survey.keys.begin(), survey.keys.end());
      survey.typed.clear();
      for (auto const& name : survey.names.value_or(std::vector<std::string>())) {
        auto const chosen = typed.find(name);
        auto const stored = in_file.find(name);
        if (keys.contains(name)) continue;
        survey.typed.push_back({name, chosen   ? configured[*chosen].type
                                      : stored ? survey.stored[*stored].type
                                               : ColumnType::text});
      }
    }

    double rows_for_each_byte(std::string const& csv_path) {
      constexpr double in_gzip = 0.1;
      std::string top(std::size_t{1} << 16, '\0');
      top.resize(std::ifstream(csv_path).read(top.data(), std::ssize(top)).gcount());
      if (top.starts_with("\x1F\x8B")) return in_gzip;
      auto const lines = std::max(std::ranges::count(top, '\n'), std::ranges::count(top, '\r'));
      return static_cast<double>(lines) / static_cast<double>(top.size() + 1);
    }
  }  // namespace

  void FileSource::look_at_inputs(bool will_run) {
    if (chunks_)
      return static_cast<void>(first_.emplace(chunk_name(0), CutRules{.layout = layout_rules()}, chunks_->peek()));
    inputs_ = {{files_->begin(), files_->end()}, {}};
    try {
      inputs_ = expand_inputs(*files_);
      require_datasets_of_one_job(inputs_.paths);
      // The parameter tells the job and its writers what the inputs are.
      files_.replace({inputs_.paths.begin(), inputs_.paths.end()});
      for (auto const& path : inputs_.paths) {
        for (auto const& key : partition_keys(path)) {
          if (key.text && !key.number()) text_keys_.insert(key.name);
        }
      }
      can_carry_ = can_carry_ && std::ranges::all_of(files(), is_columnar);
      if (!files().empty() && is_columnar(files().front()))
        first_.emplace(files().front(), CutRules{.layout = layout_rules(), .text_keys = text_keys_});
    } catch (Error const&) {
      if (will_run) throw;
    }
  }

  std::optional<ColumnType> FileSource::configured_type(std::size_t place) const {
    for (auto const& column : typed_) {
      auto const names_it = [&](SourceTable const& table) {
        return first_ && first_->find(&table, column.name) == place;
      };
      if (std::ranges::any_of(tables_, names_it)) return column.type;
    }
    return std::nullopt;
  }

  /// A compared column keeps its type only if all inputs have it so. Otherwise it is a float64.
  void FileSource::compare_other_inputs(FirstFile const& first, SourceTable const& table, Survey& survey) {
    std::map<std::string, std::size_t> alike;
    for (auto const& name : table.request.compared) {
      auto const place = first.find(&table, name);
      if (place && (is_long_integer(first.catalog()[*place].type) || files().size() <= most_inputs_to_compare(first)))
        alike[name] = *place;
    }
    for (auto const& path : files() | std::views::drop(1)) {
      if (alike.empty()) break;
      try {
        std::optional<FirstFile> other;
        if (is_columnar(path)) other.emplace(path, CutRules{.layout = layout_rules(), .text_keys = text_keys_});
        std::erase_if(alike, [&](auto const& entry) {
          auto const& [name, place] = entry;
          auto const own = first.catalog()[place].type;
          auto const there = other ? other->find(&table, name) : std::nullopt;
          auto const theirs = other && there ? other->catalog()[there.value_or(0)].type : own;
          if (other && theirs == own) return false;
          survey.stored[find_column(survey.stored, name).value_or(0)].type = ColumnType::float64;
          if (is_long_integer(own)) {
            long_in_first_.insert(name);
          } else if (other && !is_long_integer(theirs)) {
            widened_.insert(place);
          }
          return true;
        });
      } catch (Error const&) {  // NOLINT(bugprone-empty-catch): the job will say so when it gets there
      }
    }
    for (auto const& [name, place] : alike) {
      if (first.catalog()[place].type == ColumnType::float32) survey.narrow.push_back(name);
    }
    narrow_.insert(survey.narrow.begin(), survey.narrow.end());
  }

  Survey FileSource::survey_columnar(FirstFile const& first, SourceTable const& table) {
    auto const& request = table.request;
    if (&table == &tables_.front()) {
      rows_are_events_ = rows_are_events_given_.is_set() ? *rows_are_events_given_
                                                         : reads_collections() || table.lists ||
                                                               (first.catalog().has_lists() && !first.repeats_events());
      has_keys_ = rows_are_events_ || first.run() || first.event();
      all_names_ = first.catalog().names();
    }
    bool const is_all_carried = can_carry_ && request.choosers == request.readers;
    auto found = first.survey(table, !rows_are_events_ || takes_all(request) || (!can_carry_ && request.choosers > 0));
    compare_other_inputs(first, table, found);
    if (offers_all_) found.unasked = [&first, table] { return first.fitting_names(table); };
    if (offers_all_ || (table.choice.is_for_analysis && !typed_.empty())) {
      for (auto& column : found.stored) {
        if (auto const place = first.find(&table, column.name))
          column.type = configured_type(*place).value_or(column.type);
      }
    }
    // For a reader that names none, a chunk has its text left out, and its lists if they make no one table.
    if (takes_all(request) && !is_all_carried && !(offers_all_ && (!rows_are_events_ || first.has_unlike_lists()))) {
      type_all(found, typed_);
      auto const is_left_out = [&](Column const& column) {
        auto const place = first.find(&table, column.name);
        return place && (column.type == ColumnType::text || !first.has_all_values(*place));
      };
      // If that would leave none, the job is to say what is wrong with them.
      if (offers_all_ && !std::ranges::all_of(found.typed, is_left_out)) std::erase_if(found.typed, is_left_out);
      return found;
    }
    std::unordered_set<std::string> const chosen(request.chosen.begin(), request.chosen.end());
    for (auto const& name : request.wanted) {
      auto const place = first.find(&table, name);
      auto const type = place ? configured_type(*place) : std::nullopt;
      bool const is_scalar = std::ranges::count(table.choice.scalars, name) > 0;
      if (type && !(can_carry_ && chosen.contains(name)))
        found.typed.push_back({name, *type, std::nullopt, is_scalar ? ColumnShape::scalar : ColumnShape::rows});
    }
    return found;
  }

  Survey FileSource::survey(SourceTable& table, SurveyRequest const& request) {
    table.request = request;
    auto wanted = column_names(typed_);
    wanted.insert(wanted.end(), request.wanted.begin(), request.wanted.end());
    auto found = first_ ? survey_columnar(*first_, table) : survey_csv(request, wanted);
    if (!first_) note_long_numbers(request, found);
    if (!found.names || !table.choice.collection.empty() || table.choice.is_for_analysis) return found;
    if (!first_) {
      has_keys_ = !found.keys.empty();
      all_names_ = *found.names;
    }
    std::unordered_set<std::string_view> const keys(found.keys.begin(), found.keys.end());
    listed_names_ = *found.names;
    std::erase_if(listed_names_, [&](auto const& name) { return keys.contains(name); });
    return found;
  }

  /// Times in nanoseconds stay integers for a module that needs all their digits.
  void FileSource::note_long_numbers(SurveyRequest const& request, Survey& survey) const {
    if (request.unrounded.empty() || files().empty() || is_pipe(files().front()) || is_columnar(files().front()))
      return;
    auto const whole = columns_of_long_numbers(files().front(), request.unrounded, layout_rules());
    if (whole.empty()) return;
    for (auto const& name : request.compared) {
      if (!find_column(survey.stored, name))
        survey.stored.push_back({name, std::ranges::count(whole, name) > 0 ? ColumnType::int64 : ColumnType::float64});
    }
  }

  Survey FileSource::survey_csv(SurveyRequest const& request, std::vector<std::string> const& wanted) {
    Survey found{typed_, std::nullopt, {std::string(run_column), std::string(event_column)}};
    auto const first = files().empty() ? "-" : files().front();
    if (is_columnar(first)) return found;
    auto const take = [&](FileHeader const& header) {
      found = {typed_, header.names, header.keys, false, header.stored};
      auto const file = find_column(found.stored, file_column);
      if (file && *file + 1 == found.stored.size() && is_long_integer(found.stored[*file].type) && !found.keys.empty())
        found.keys.emplace_back(file_column);
      for (auto const& key : inputs_.is_in_dataset.empty() || !inputs_.is_in_dataset.front()
                                 ? std::vector<PartitionKey>()
                                 : partition_keys(first)) {
        if (std::ranges::count(header.names, key.name) > 0) continue;
        found.names->push_back(key.name);
        found.stored.push_back({key.name, text_keys_.contains(key.name) ? ColumnType::text : ColumnType::int64});
        if (key.name == run_column || key.name == event_column) found.keys.push_back(key.name);
      }
    };
    if (takes_all(request) && !is_pipe(first)) {
      try {
        auto paths = files();
        std::erase_if(paths, [](auto const& path) { return is_columnar(path) || is_pipe(path); });
        auto header = survey_by_shape(paths, layout_rules(), false);
        ColumnIndex typed(typed_);
        auto const lacks_type = [&](std::string const& name) {
          return !typed.find(name) && std::ranges::count(header.keys, name) == 0;
        };
        if (request.will_run && std::ranges::any_of(header.names, lacks_type))
          header = survey_by_shape(paths, layout_rules(), true);
        take(header);
        type_all(found, typed_);
        return found;
      } catch (Error const&) {
        // `sluice check` can be run where the files are not. Without a header, `columns` names the fields.
        if (request.will_run && typed_.empty()) throw;
      }
    }
    if (!request.needs_names && typed_.empty()) return found;
    std::optional<FileHeader> header;
    if (!files().empty()) {
      if (!request.will_run && is_pipe(first)) return found;
      try {
        surveyed_ = std::make_shared<InputFile>(first);
      } catch (Error const&) {
        return found;  // The job will say so.
      }
      header = survey_header(*surveyed_, wanted, layout_rules());
      if (!header) return found;
    }
    if (header && header->is_there) {
      take(*header);
      return found;
    }
    if (!typed_.empty()) found.names = column_names(typed_);
    // Otherwise the fields would get their names in the order in which expressions happen to use them.
    found.has_only_declared = header.has_value();
    return found;
  }

  std::optional<InputSize> FileSource::estimated_size() const {
    constexpr double usual_event_rows = 1000;
    std::vector<double> sizes;
    for (auto const& path : files()) {
      std::error_code no_size;
      sizes.push_back(static_cast<double>(std::filesystem::file_size(path, no_size)));
      if (no_size || path == "-") return std::nullopt;
    }
    if (sizes.empty()) return std::nullopt;
    auto const bytes = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    if (first_) return first_->estimate_size(bytes / sizes.front(), rows_are_events_);
    auto const rows = bytes * rows_for_each_byte(files().front());
    return InputSize{has_keys_ ? rows / usual_event_rows : static_cast<double>(sizes.size()), rows};
  }
}  // namespace sluice::io
