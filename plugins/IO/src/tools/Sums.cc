#include "plugins/IO/src/tools/Sums.h"

#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Framework/interface/detail/Registry.h"

namespace sluice::io {
  namespace {
    using detail::WideWord;

    constexpr std::size_t flushed_rows = 1 << 16;
    constexpr int half_bits = 64;

    /// Undoes what the provenance does to a parameter.
    template <class T>
    void read_value(Json const& json, T& value) {
      if constexpr (std::is_floating_point_v<T>) {
        value = static_cast<T>(json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>());
      } else if constexpr (std::is_arithmetic_v<T>) {
        value = json.get<T>();
      } else if constexpr (std::is_constructible_v<T, std::string>) {
        value = json.get<std::string>();
      } else if constexpr (std::is_same_v<T, Entries>) {
        for (auto const& [name, item] : json.items()) {
          auto& entry =
              value.emplace_back(name, false, item.is_string() ? item.template get<std::string>() : item.dump());
          if (item.is_boolean()) entry.value = item.template get<bool>();
          if (item.is_number_integer()) entry.value = item.template get<std::int64_t>();
          if (item.is_number_float()) entry.value = item.template get<double>();
          if (item.is_string()) entry.value = entry.text;
        }
      } else {
        value.clear();
        for (auto const& item : json) read_value(item, value.emplace_back());
      }
    }

    /// Only a plugin that is loaded anyway can serve: a data file never has code loaded.
    std::shared_ptr<Module> remake(Json const& described) {
      auto const context = "its sums need the plugin that made them, on SLUICE_PLUGIN_PATH: ";
      std::shared_ptr<Module> module(detail::find_module_type(described.at("type"), context).make());
      auto const& values = described.at("parameters");
      for (auto* const parameter : module->parameters) {
        parameter->is_final = true;
        if (!values.contains(parameter->key)) continue;
        std::visit([&](auto& value) { read_value(values[parameter->key], value); }, parameter->value);
        parameter->given = true;
      }
      for (auto* const list : module->lists) {
        for (auto const& reference : list->reads.texts()) list->add_item().reads.value = reference;
      }
      module->prepare();
      return module;
    }
  }  // namespace

  SumsOutput::SumsOutput(std::string const& path, std::vector<std::string> inputs, std::string const& provenance,
                         std::string module, detail::AccumulatorPort const& accumulator, bool per_run)
      : output_(path, std::move(inputs), provenance),
        module_(std::move(module)),
        accumulator_(&accumulator),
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
    auto const table = accumulator_->table(sums);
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
    if (rows >= flushed_rows || output_.format() == Format::csv) flush();
  }

  void SumsOutput::flush() {
    if (!output_.has_started()) {
      if (rows_.schema.empty()) rows_.schema = accumulator_->table(std::vector<WideWord>(accumulator_->words())).schema;
      std::vector<StoredColumn> columns;
      if (per_run_) columns.push_back({"run", ColumnType::uint64});
      for (auto const& column : rows_.schema) columns.push_back({column.name, column.type});
      output_.start(columns);
    }
    Chunk chunk{runs_.size(), {}};
    if (per_run_) chunk.columns.push_back({ColumnType::uint64, runs_.data()});
    for (auto const& column : rows_.columns) {
      std::visit(
          [&]<class T>(std::vector<T> const& cells) { chunk.columns.push_back({column_type_of<T>, cells.data()}); },
          column);
    }
    output_.write(chunk);
    runs_.clear();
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
    record["accumulator"] = {{"module", module_}, {"name", accumulator_->name}, {"per_run", per_run_}};
    record["sums"] = std::move(sums);
    output_.set_record(to_text(record));
    return output_;
  }

  MergedSums::MergedSums(std::vector<Json> const& records, std::string const& whole_record, std::string const& path,
                         std::vector<std::string> const& inputs) {
    auto const& kind = records.front().at("accumulator");
    auto const module = remake(records.front().at("modules").at(kind.at("module").get<std::string>()));
    module_ = module;
    auto const port =
        std::ranges::find(module->accumulators, kind.at("name").get<std::string>(), &detail::AccumulatorPort::name);
    if (port == module->accumulators.end()) throw Error("its module has no accumulator {}", kind["name"].dump());
    auto& output = sums_.emplace(path, inputs, whole_record, kind["module"], **port, kind.at("per_run"));

    // A run that two shards share is one.
    std::vector<WideWord> total((*port)->words());
    std::optional<std::uint64_t> run;
    for (auto const& record : records) {
      for (auto const& sums : record.at("sums")) {
        if (auto const before = std::exchange(run, sums.at("run").get<std::uint64_t>()); before && before != run) {
          output.add(total, *before);
          std::ranges::fill(total, 0);
        }
        for (auto const& word : sums.at("words")) {
          auto const value = WideWord{word.at(1).get<std::int64_t>()} << half_bits | word.at(2).get<std::uint64_t>();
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
