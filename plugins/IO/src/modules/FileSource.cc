#include "plugins/IO/src/modules/FileSource.h"

#include <algorithm>
#include <numeric>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Table/interface/ColumnIndex.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/events/ChunkQueue.h"
#include "plugins/IO/src/files/FileRecord.h"
#include "plugins/IO/src/files/IconvStream.h"

// The tables and the reader of a `FileSource`. What it finds out before the first event is in FileSurvey.cc.

namespace sluice::io {
  namespace {
    constexpr std::size_t rows_of_a_split_event = 1 << 18;

    bool has(std::vector<std::string> const& names, std::string const& name) {
      return std::ranges::count(names, name) > 0;
    }

    void identify_events(EventBatch const& events, EventSpan span, std::size_t inputs, BatchContext& batch) {
      if (!events.rows_are_events) {
        for (Index event = 0; event < batch.size(); ++event)
          batch.identify(event, events.events[span.first + event].id);
        return;
      }
      std::vector<EventRange> ranges;
      std::deque<std::vector<std::uint32_t>> files;
      events.for_each_piece(span, [&](EventBatch::Piece const& piece, std::size_t first, std::size_t count) {
        auto const& block = *piece.block;
        auto& range =
            ranges.emplace_back(static_cast<Index>(count), piece.first, block.numbers ? block.numbers + first : nullptr,
                                block.runs ? block.runs + first : nullptr);
        range.first.number += first - piece.in_block;
        if (!block.files) return;
        auto& numbers = files.emplace_back(count);
        for (std::size_t i = 0; i < count; ++i)
          numbers[i] = file_number(block.files[first + i], piece.first.input, inputs);
        range.files = numbers.data();
      });
      batch.identify(ranges);
    }
  }  // namespace

  void FileSource::prepare() {
    files_.require(std::ranges::count(*files_, "-") < 2, "standard input can be read only once");
    encoding_.require(encoding_->empty() || is_known_encoding(*encoding_), "it must be a name that `iconv -l` lists");
    for (auto const& entry : *columns_) typed_.push_back({entry.name, entry.number_type()});
    for (auto const& entry : *rename_) {
      if (!std::holds_alternative<std::string>(entry.value) || entry.text.empty()) entry.reject("it must be a name");
      renames_.emplace_back(entry.name, entry.text);
    }
    for (auto const& entry : *nulls_) {
      if (std::holds_alternative<std::string>(entry.value)) entry.reject("it must be a number, nan or a flag");
    }
    table_.survey = [this](SurveyRequest const& request) {
      return survey(tables_.empty() ? tables_.emplace_back(&table_) : tables_.front(), request);
    };
  }

  void FileSource::read_chunks(std::shared_ptr<ChunkQueue> chunks, bool offers_all) {
    files_.require(files_->empty(), "the chunks take the place of files");
    chunks_ = std::move(chunks);
    offers_all_ = offers_all;
  }

  LayoutRules FileSource::layout_rules() const {
    LayoutRules rules{.fields = column_names(typed_), .renames = renames_, .tree = *tree_, .encoding = *encoding_};
    for (auto const& entry : *nulls_) rules.nulls[entry.name] = entry.text;
    return rules;
  }

  bool FileSource::has_collections(bool will_run) {
    look_at_inputs(will_run);
    if (!first_ && will_run && *rows_are_events_given_ && !files().empty()) {
      InputFile const exists(files().front());
      throw_csv_has_no_collections(files().front());
    }
    // `sluice check` can be run where the files are not, and must then take any collection.
    if (!first_) return !will_run && (files().empty() || is_columnar(files().front()));
    return rows_are_events_given_.is_set() ? *rows_are_events_given_ : first_->catalog().has_lists();
  }

  std::string FileSource::rows_of(std::string const& column) {
    auto const place = first_ ? first_->find(nullptr, column) : std::nullopt;
    return first_ && place ? first_->rows_of(*place) : "";
  }

  std::optional<std::vector<EventColumn>> FileSource::event_columns() {
    std::vector<EventColumn> all;
    if (!first_) return all;
    if (!rows_are_events_given_.is_set() && first_->repeats_events()) return std::nullopt;
    for (std::size_t place = 0; auto const& column : first_->catalog().columns()) {
      auto const rows = first_->rows_of(place++);
      if (column.is_whole_record || column.name.empty()) continue;
      auto path = column.record.empty() ? column.name : column.record + "_" + column.member;
      std::ranges::replace(path, '.', '_');
      all.push_back({column.name, std::move(path), rows, column.counter});
    }
    return all;
  }

  bool FileSource::reads_collections() const {
    auto const& choice = tables_.front().choice;
    return tables_.size() > 1 || !choice.collection.empty() || choice.is_for_analysis;
  }

  OpenOutput const& FileSource::add_table(TableChoice const& choice) {
    auto const place = tables_.size();
    auto& port = place == 0 ? table_ : further_tables_.emplace_back(this, fmt::format("table {}", place + 1));
    if (!choice.collection.empty() && choice.scalars.empty()) port.name = choice.collection;
    port.survey = [this, place](SurveyRequest const& request) { return survey(tables_[place], request); };
    tables_.push_back({&port, choice});
    if (first_) first_->describe(tables_.back());
    return port;
  }

  std::string FileSource::attachment() const {
    return first_ && !chunks_ && has_one_reader() ? attachment_in(first_->file().record, files().front()) : "";
  }

  std::size_t FileSource::place_of(OpenOutput const& port) const {
    return std::ranges::find(tables_, &port, &SourceTable::port) - tables_.begin();
  }

  std::size_t FileSource::carry(std::size_t place) {
    auto const [known, is_new] = carried_places_.try_emplace(place, carried_.size());
    if (!is_new) return known->second;
    auto& column = carried_.emplace_back(place, carrier()->catalog()[place]).column;
    if (auto const type = configured_type(place); type || widened_.contains(place)) {
      column.type = type.value_or(ColumnType::float64);
      column.field = column.item = nullptr;
    }
    return known->second;
  }

  void FileSource::note(Use use) {
    use_.takes_all_columns |= use.takes_all_columns;
    use_.writes_rows = use.writes_rows && has_one_reader();
    use_.copies = use.copies;
  }

  void FileSource::add_to_rules(SourceTable const& table, CutRules& rules) {
    auto& read = read_tables_.emplace_back(Schema(), rules.schema.size());
    std::unordered_set<std::string> const declared(table.request.declared.begin(), table.request.declared.end());
    ColumnIndex typed(typed_);
    for (auto column : table.port->schema()) {
      if (column.name == row_place_column) {
        read.row_places = read.columns.size();
        continue;
      }
      auto compared = ComparedColumn::named(column.name);
      auto& name = compared ? compared->original : column.name;
      bool const is_unrounded = has(table.request.unrounded, name);
      bool is_chosen = compared || declared.contains(name) || typed.find(name) ||
                       (has(table.request.compared, name) && !is_unrounded && !long_in_first_.contains(name));
      if (first_) {
        auto const null = rules.layout.nulls.find(name);
        if (auto const place = first_->find(&table, name)) {
          is_chosen = is_chosen || configured_type(*place);
          if (!table.choice.collection.empty()) name = first_->catalog()[*place].name;
        }
        if (null != rules.layout.nulls.end()) rules.layout.nulls[name] = null->second;
      }
      // Only the first chunk can be seen in advance, so a later one must fit the types that it has led to.
      if (chunks_ && narrow_.contains(name)) is_chosen = typed.find(name).has_value();
      if (!is_chosen) rules.exact.insert(name);
      if (!is_chosen && (table.request.needs_names || is_unrounded) && column.type == ColumnType::float64)
        rules.layout.untyped.push_back(name);
      if (compared) column.name = compared->name();
      read.columns.push_back(rules.schema.emplace_back(std::move(column)));
    }
    bool const is_bound_to_lists = first_ && table.lists && (reads_collections() || !carried_.empty());
    auto lists = is_bound_to_lists ? first_->catalog()[*table.lists].name : "";
    // An analysis reads only lists of one length, so the first of those spares the reading of another.
    if (table.choice.is_for_analysis && !lists.empty() && !read.columns.empty()) lists = read.columns.front().name;
    rules.tables.push_back({read.columns.size(), lists});
  }

  std::unique_ptr<EventReader> FileSource::open_files(Shard shard, bool may_split_events) {
    if (files().empty() && !chunks_)
      throw ConfigError("there is no input; name files after the configuration, or '-' for standard input");
    CutRules rules{.layout = layout_rules(),
                   .carried = carried_,
                   .only_copies = use_.copies,
                   .text_keys = text_keys_,
                   .chunks = chunks_};
    rules.layout.keeps_all = use_.takes_all_columns;
    read_tables_.clear();
    for (auto const& table : tables_) add_to_rules(table, rules);
    if (rules.schema.empty() && carried_.empty() && !reads_collections())
      throw ConfigError("no module reads a column of the input; a producer runs only if its product is needed");
    bool const is_settled = rows_are_events_given_.is_set() || reads_collections();
    if (is_settled || !carried_.empty()) rules.rows_are_events = rows_are_events_ || *rows_are_events_given_;
    rules.skips_keys = !needs_identities;
    rules.guesses_rows = !is_settled && !use_.copies;
    rules.repeats_events = first_ && first_->catalog().has_lists() && !rows_are_events_;
    return std::make_unique<EventReader>(
        chunks_ ? std::vector{chunk_name(0)} : files(), std::move(rules),
        ReadOptions{
            .split_event_rows = may_split_events && use_.writes_rows ? rows_of_a_split_event : SIZE_MAX,
            .shard = shard,
            .is_in_dataset = chunks_ ? std::vector{true} : inputs_.is_in_dataset,
            .events_span_files = events_span_files_.is_set() ? std::optional(*events_span_files_) : std::nullopt,
            .written = use_.takes_all_columns ? all_names_ : std::vector<std::string>(),
            .first_file = std::move(surveyed_)});
  }

  void FileSource::fill(EventBatch const& events, std::size_t first, BatchContext& batch) const {
    EventSpan const span{first, static_cast<std::size_t>(batch.size())};
    identify_events(events, span, files().size(), batch);
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      auto const& own = tables_[table];
      bool const is_single = events.rows_are_events && own.has_single_rows();
      auto const offsets = is_single ? std::vector<Index>() : events.offsets(span, table);
      fill_table(events, span, table, offsets,
                 is_single ? batch.make_single_rows(*own.port) : batch.make(*own.port, offsets),
                 [&](Index event, std::string const& cause) { batch.fail(event, cause); });
    }
  }

  void FileSource::fill_table(EventBatch const& events, EventSpan span, std::size_t table,
                              std::span<Index const> offsets, std::span<void* const> into,
                              std::function<void(Index, std::string const&)> const& fail) const {
    auto const& [columns, first_column, row_places] = read_tables_[table];
    std::vector<void*> places(into.begin(), into.end());
    if (row_places) {
      auto* const numbers = static_cast<Index*>(places[*row_places]);
      for (std::size_t event = 0; event < span.count; ++event)
        std::iota(numbers + offsets[event], numbers + offsets[event + 1], 0);
      places.erase(places.begin() + static_cast<std::ptrdiff_t>(*row_places));
    }
    for (auto const& [event, column] : events.copy(span, {table, first_column, columns}, places))
      fail(event, fmt::format("column '{}' is read as a single value, but its rows differ", columns[column].name));
  }
}  // namespace sluice::io
