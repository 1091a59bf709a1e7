#include "plugins/IO/src/columnar/ColumnarRows.h"

#include <charconv>
#include <set>

#include "plugins/IO/src/columnar/Convert.h"
#include "plugins/IO/src/csv/CsvFormat.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    class ColumnarRows final : public RowReader {
     public:
      explicit ColumnarRows(std::string const& path)
          : path_(path), file_(open_columnar(path)), catalog_(*file_, {}, path), places_(shown_columns(catalog_)) {
        std::set<std::string> counters;
        for (auto const place : places_) {
          if (catalog_[place].is_list && catalog_[place].unreadable.empty())
            counters.insert(catalog_.likely_counter(place));
        }
        // A prefix alone does not tell two collections from one, as with hit_x and cluster_id.
        auto const is_known = [&](std::size_t place) { return !catalog_[place].counter.empty(); };
        spreads_lists_ = counters.size() < 2 || (std::ranges::none_of(places_, is_known) && first_lists_agree());
        std::erase_if(places_, [&](auto place) { return counters.contains(catalog_[place].name); });
        keeps_empty_ = has_single_values(catalog_, places_);
        telling_columns_ = places_.size();
        for (std::size_t place = 0; place < catalog_.columns().size(); ++place) {
          auto const& column = catalog_[place];
          if (!column.is_whole_record && (column.is_auxiliary || counters.contains(column.name)))
            places_.push_back(place);
        }
        has_lists_ = !counters.empty();
        std::set<std::string> seen;
        for (auto const place : places_) {
          if (!seen.insert(columns_.emplace_back(without_guard(catalog_[place].name))).second)
            throw Error("{}: duplicate column {}", path, excerpt(columns_.back()));
          (is_whole_cell(place) ? whole_ : plain_).push_back(place);
        }
        // Without that, rows could move from one event to the next unseen.
        if (has_lists_ && !layout_under_header(columns_, {}, path).event_field) columns_.emplace_back(event_column);
        texts_.resize(columns_.size());
        row_.cells.resize(columns_.size());
      }

      std::vector<std::string> const& columns() const override { return columns_; }

      bool is_redundant(std::size_t column) const override { return column >= telling_columns_; }
      bool has_empty_events() const override { return has_lists_; }

      TableRow const* next() override {
        while (event_ == cells_.rows || item_ >= std::max<std::size_t>(length(), 1)) {
          item_ = 0;
          if (event_ < cells_.rows) {
            ++event_;
          } else if (!next_chunk()) {
            return nullptr;
          }
        }
        auto plain = cells_.columns.begin();
        auto whole = arrays_.begin();
        for (std::size_t column = 0; column < places_.size(); ++column) {
          auto& text = texts_[column];
          row_.cells[column] = is_whole_cell(places_[column])
                                   ? TableCell{text = arrow_bridge().text_of(*whole++, event_), {}}
                                   : cell_in(*plain++, text);
        }
        if (columns_.size() > places_.size()) {
          std::uint64_t const number = first_row_ + event_;
          row_.cells.back() = {texts_.back() = std::to_string(number), number};
        }
        row_.is_empty_event = length() == 0 && !keeps_empty_;
        row_.line = rows_ + 1;
        rows_ += row_.is_empty_event ? 0 : 1;
        ++item_;
        return &row_;
      }

     private:
      bool is_whole_cell(std::size_t place) const {
        return !catalog_[place].unreadable.empty() || (catalog_[place].is_list && !spreads_lists_);
      }

      bool first_lists_agree() const {
        auto lists = places_;
        std::erase_if(lists,
                      [&](auto place) { return !catalog_[place].is_list || !catalog_[place].unreadable.empty(); });
        auto const first = file_->chunks == 0 ? Chunk() : file_->read(0, lists);
        return std::ranges::all_of(first.columns, [&](Cells const& cells) {
          return std::ranges::equal(cells.offsets, first.columns.front().offsets);
        });
      }

      std::size_t length() const { return offsets_.empty() ? 1 : offsets_[event_ + 1] - offsets_[event_]; }

      bool next_chunk() {
        if (chunk_ == file_->chunks) return false;
        first_row_ += cells_.rows;
        cells_ = plain_.empty() ? Chunk{file_->rows_in(chunk_), {}} : file_->read(chunk_, plain_);
        if (!whole_.empty()) arrays_ = file_->carry(chunk_, whole_);
        require_same_lengths(cells_, catalog_, plain_, path_, first_row_);
        for (auto const& cells : cells_.columns) offsets_ = cells.offsets.empty() ? offsets_ : cells.offsets;
        ++chunk_;
        event_ = 0;
        return true;
      }

      TableCell cell_in(Cells const& cells, std::string& text) const {
        auto const index = cells.offsets.empty() ? event_ : cells.start_of(event_) + item_;
        if ((!cells.offsets.empty() && length() == 0) || (cells.valid && !cells.valid[index])) return {};
        return visit_type(cells.type, [&]<class T>(std::type_identity<T>) -> TableCell {
          auto const value = static_cast<T const*>(cells.values)[index];
          if constexpr (std::is_same_v<T, std::string_view>) {
            return {without_guard(value), {}};
          } else if constexpr (std::is_integral_v<T>) {
            return {text = number_text(cells, index),
                    std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value}};
          } else {
            // A float32 counts as its shortest text, which is what a CSV file has for it.
            double number = value;
            text = number_text(cells, index);
            std::from_chars(text.data(), text.data() + text.size(), number);
            return {text, number};
          }
        });
      }

      std::string path_;
      std::unique_ptr<ColumnarFile> file_;
      Catalog catalog_;
      std::vector<std::size_t> places_;
      std::vector<std::size_t> plain_;  ///< Those of them that are read as cells.
      std::vector<std::size_t> whole_;  ///< The others.
      bool spreads_lists_ = true;
      bool keeps_empty_ = false;
      bool has_lists_ = false;
      std::size_t telling_columns_ = 0;  ///< Counters and the like come after these.
      std::uint64_t rows_ = 0;
      std::vector<std::string> columns_;
      std::vector<std::string> texts_;
      std::size_t chunk_ = 0;
      std::size_t first_row_ = 0;
      Chunk cells_;
      std::vector<StoredArray> arrays_;
      std::span<Index const> offsets_;
      std::size_t event_ = 0;
      std::size_t item_ = 0;
      TableRow row_;
    };
  }  // namespace

  std::vector<std::size_t> shown_columns(Catalog const& catalog) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < catalog.columns().size(); ++place) {
      if (!catalog[place].is_auxiliary && !catalog[place].is_whole_record) places.push_back(place);
    }
    return places;
  }

  bool has_single_values(Catalog const& catalog, std::span<std::size_t const> columns) {
    return std::ranges::any_of(columns, [&](std::size_t place) {
      auto const& name = catalog[place].name;
      return !catalog[place].is_list && name != event_column && name != run_column && name != file_column;
    });
  }

  void require_same_lengths(Chunk const& chunk, Catalog const& catalog, std::span<std::size_t const> columns,
                            std::string const& path, std::size_t first_row) {
    auto const first = std::ranges::find_if(chunk.columns, [](Cells const& cells) { return !cells.offsets.empty(); });
    for (auto other = first; other != chunk.columns.end(); ++other) {
      auto const differing = std::ranges::mismatch(other->offsets, first->offsets).in1;
      if (differing == other->offsets.end()) continue;
      throw Error("{}: the lists of columns {} and {} differ in length, so they are no rows of one table",
                  at_row(path, first_row + (differing - other->offsets.begin()) - 1),
                  excerpt(catalog[columns[first - chunk.columns.begin()]].name),
                  excerpt(catalog[columns[other - chunk.columns.begin()]].name));
    }
  }

  std::unique_ptr<RowReader> open_columnar_rows(std::string const& path) {
    return std::make_unique<ColumnarRows>(path);
  }
}  // namespace sluice::io
