#include "plugins/IO/src/columnar/ImpliedColumns.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include "plugins/IO/src/files/Partitions.h"

namespace sluice::io {
  namespace {
    namespace fs = std::filesystem;

    /// Either one text for all rows, or numbers that go up by `step`.
    struct Implied {
      std::string name;
      std::int64_t start = 0;
      std::int64_t step = 0;
      std::optional<std::string> text = std::nullopt;
      bool is_null = false;
    };

    /// With the number of rows that it is for.
    std::optional<std::pair<Implied, std::uint64_t>> range_index(std::string const& pandas_metadata) {
      if (pandas_metadata.empty()) return std::nullopt;
      try {
        auto const index = nlohmann::json::parse(pandas_metadata).at("index_columns").at(0);
        Implied const column{index.at("name"), index.at("start"), index.at("step")};
        if (column.step == 0) return std::nullopt;
        auto const length = static_cast<long double>(index.at("stop").get<std::int64_t>()) - column.start;
        return std::pair(column, static_cast<std::uint64_t>(std::max(0.0L, std::ceil(length / column.step))));
      } catch (nlohmann::json::exception const&) {
        return std::nullopt;  // The index has no name, or is stored as a column.
      }
    }

    Cells cells_of(Implied const& column, std::uint64_t first_row, std::size_t rows) {
      Cells cells;
      if (column.text) {
        auto const held = std::make_shared<std::pair<std::string, std::vector<std::string_view>>>();
        held->first = *column.text;
        held->second.assign(rows, held->first);
        cells = {.type = ColumnType::text, .values = held->second.data(), .owner = held};
      } else {
        auto const held = std::make_shared<std::vector<std::uint64_t>>(rows);
        for (std::size_t row = 0; row < rows; ++row) (*held)[row] = column.start + (first_row + row) * column.step;
        cells = {.type = ColumnType::int64, .values = held->data(), .owner = held};
      }
      if (column.is_null && rows > 0) {
        auto const held = std::make_shared<std::pair<std::shared_ptr<void const>, std::unique_ptr<bool[]>>>(
            cells.owner, std::make_unique<bool[]>(rows));
        cells = {cells.type, cells.values, {}, held, 0, held->second.get()};
      }
      return cells;
    }

    class ExtendedFile final : public ColumnarFile {
     public:
      /// `starts` has each chunk's first row, if a column needs that.
      ExtendedFile(std::unique_ptr<ColumnarFile> file, std::vector<Implied> implied, std::vector<std::uint64_t> starts)
          : ColumnarFile(*file), file_(std::move(file)), implied_(std::move(implied)), starts_(std::move(starts)) {
        for (auto const& column : implied_) {
          // An index stays in the metadata of a copy, where pandas looks for it.
          if (column.step == 0) fields.push_back(columns.size());
          columns.push_back(
              {.name = column.name, .type = column.text ? ColumnType::text : ColumnType::int64, .is_implied = true});
        }
      }

      std::size_t rows_in(std::size_t chunk) const override { return file_->rows_in(chunk); }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        std::vector<std::size_t> stored;
        std::ranges::copy_if(wanted, std::back_inserter(stored), [&](auto column) { return is_stored(column); });
        auto result = stored.empty() ? Chunk{rows_in(chunk), {}} : file_->read(chunk, stored);
        for (auto place = wanted.begin(); place != wanted.end(); ++place) {
          if (is_stored(*place)) continue;
          auto const& column = implied_[*place - file_->columns.size()];
          result.columns.insert(result.columns.begin() + (place - wanted.begin()),
                                cells_of(column, column.step == 0 ? 0 : starts_[chunk], result.rows));
        }
        return result;
      }

      /// An implied column has no `field`, so it is not carried.
      std::vector<StoredArray> carry(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        if (std::ranges::all_of(wanted, [&](auto column) { return is_stored(column); }))
          return file_->carry(chunk, wanted);
        throw Error("a column that the first input stores is only implied here");
      }

      std::vector<FilePlace> places_of(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        bool const are_stored = std::ranges::all_of(wanted, [&](auto column) { return is_stored(column); });
        return are_stored ? file_->places_of(chunk, wanted) : ColumnarFile::places_of(chunk, wanted);
      }

      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        return is_stored(column) ? file_->read_repeats(chunk, column) : std::nullopt;
      }

     private:
      bool is_stored(std::size_t column) const { return column < file_->columns.size(); }

      std::unique_ptr<ColumnarFile> file_;
      std::vector<Implied> implied_;
      std::vector<std::uint64_t> starts_;
    };
  }  // namespace

  std::unique_ptr<ColumnarFile> with_implied_columns(std::unique_ptr<ColumnarFile> file, fs::path const& path,
                                                     std::set<std::string> const& text_keys) {
    std::vector<Implied> implied;
    // A shard in a folder like task=3 must keep the columns of the others.
    for (auto const& key : file->record.empty() ? partition_keys(path) : std::vector<PartitionKey>()) {
      bool const is_text = text_keys.contains(key.name) || (key.text && !key.number());
      implied.push_back({key.name, key.number().value_or(0), 0,
                         is_text ? std::optional(key.text.value_or("")) : std::nullopt, !key.text});
    }
    std::vector<std::uint64_t> starts{0};
    if (auto const index = range_index(file->pandas_metadata)) {
      for (std::size_t chunk = 0; chunk < file->chunks; ++chunk) starts.push_back(starts.back() + file->rows_in(chunk));
      // Otherwise rows were dropped after pandas had described them, and pandas too ignores it.
      if (starts.back() == index->second) implied.push_back(index->first);
    }
    std::erase_if(implied, [&](Implied const& column) {
      return std::ranges::count(file->columns, column.name, &StoredColumn::name) > 0;
    });
    if (implied.empty()) return file;
    return std::make_unique<ExtendedFile>(std::move(file), std::move(implied), std::move(starts));
  }
}  // namespace sluice::io
