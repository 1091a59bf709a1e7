#include "plugins/IO/src/tools/Sums.h"

#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Framework/interface/StoredAccumulator.h"

namespace sluice::io {
  namespace {

    constexpr std::size_t flushed_rows = 1 << 16;
    constexpr int half_bits = 64;

  }  // namespace

  SumsOutput::SumsOutput(std::string const& path, std::vector<std::string> inputs, std::string const& provenance,
                         AccumulatorKind kind, bool per_run)
      : output_(path, std::move(inputs), provenance),
        kind_(std::move(kind)),
        per_run_(per_run),
        is_shard_(is_shard_record(provenance)) {
    if (is_shard_) provenance_ = provenance;
  }

  void SumsOutput::add(TallyWords sums, std::uint64_t run) {
    if (is_shard_) {
      auto& kept = kept_.emplace_back(Kept{per_run_ ? run : 0, {}});
      for (std::size_t place = 0; place < sums.size(); ++place) {
        if (sums[place] != 0) kept.words.emplace_back(place, sums[place]);
      }
    }
    auto const table = kind_.table(sums);
    rows_.columns.resize(table.columns.size());
    std::size_t rows = 0;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      std::visit(
          [&]<class T>(std::vector<T> const& cells) {
            if (runs_.empty()) rows_.columns[column] = std::vector<T>();
            auto& all = std::get<std::vector<T>>(rows_.columns[column]);
            all.insert(all.end(), cells.begin(), cells.end());
            rows = all.size();
          },
          table.columns[column]);
    }
    runs_.resize(rows, run);
    rows_.schema = table.schema;
    rows_.names.insert(rows_.names.end(), table.names.begin(), table.names.end());
    if (rows >= flushed_rows || output_.format() == Format::csv) flush();
  }

  void SumsOutput::flush() {
    if (!output_.has_started()) {
      auto const model = runs_.empty() ? kind_.table(std::vector<TallyWord>(kind_.words)) : TallyTable();
      auto const& shown = runs_.empty() ? model : rows_;
      std::vector<StoredColumn> columns;
      if (per_run_) columns.push_back({"run", ColumnType::uint64});
      if (!shown.names.empty()) columns.push_back({"name", ColumnType::text});
      for (auto const& column : shown.schema) columns.push_back({column.name, column.type});
      output_.start({columns});
    }
    Chunk chunk{runs_.size(), {}};
    if (per_run_) chunk.columns.push_back({ColumnType::uint64, runs_.data()});
    std::vector<std::string_view> const names(rows_.names.begin(), rows_.names.end());
    if (!names.empty()) chunk.columns.push_back({ColumnType::text, names.data()});
    for (auto const& column : rows_.columns) {
      std::visit(
          [&]<class T>(std::vector<T> const& cells) { chunk.columns.push_back({column_type_of<T>, cells.data()}); },
          column);
    }
    output_.write(chunk);
    runs_.clear();
    rows_.names.clear();
  }

  TableOutput& SumsOutput::end() {
    flush();
    if (!is_shard_) return output_;
    auto sums = Json::array();
    for (auto const& [run, words] : kept_) {
      auto cells = Json::array();
      for (auto const& [place, word] : words) {
        cells.push_back({place, static_cast<std::int64_t>(word >> half_bits), static_cast<std::uint64_t>(word)});
      }
      sums.push_back({{"run", run}, {"words", std::move(cells)}});
    }
    auto record = parse_record(provenance_, "");
    record["accumulator"] = {{"module", kind_.module}, {"name", kind_.name}, {"per_run", per_run_}};
    record["sums"] = std::move(sums);
    output_.set_record(to_text(record));
    return output_;
  }

  MergedSums::MergedSums(std::vector<Json> const& records, std::string const& whole_record, std::string const& path,
                         std::vector<std::string> const& inputs) {
    auto const& kind = records.front().at("accumulator");
    auto const& module = records.front().at("modules").at(kind.at("module").get<std::string>());
    auto const accumulator = stored_accumulator(module.dump(), kind.at("name"));
    auto& output = sums_.emplace(path, inputs, whole_record, accumulator, kind.at("per_run"));

    // A run that two shards share is one.
    std::vector<TallyWord> total(accumulator.words);
    std::optional<std::uint64_t> run;
    for (auto const& record : records) {
      for (auto const& sums : record.at("sums")) {
        if (auto const before = std::exchange(run, sums.at("run").get<std::uint64_t>()); before && before != run) {
          output.add(total, *before);
          std::ranges::fill(total, 0);
        }
        for (auto const& word : sums.at("words")) {
          auto const value = TallyWord{word.at(1).get<std::int64_t>()} << half_bits | word.at(2).get<std::uint64_t>();
          auto const place = word.at(0).get<std::size_t>();
          if (place >= total.size() || __builtin_add_overflow(total[place], value, &total[place])) {
            throw Error("its sums do not fit the accumulator {}", kind["name"].dump());
          }
        }
      }
    }
    if (run) output.add(total, *run);
    ended_ = &output.end();
  }
}  // namespace sluice::io
