#include "plugins/IO/src/columnar/ColumnarRows.h"

#include <charconv>

#include "HeterogeneousCore/Table/interface/ColumnIndex.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/CsvFormat.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    class ColumnarRows final : public detail::RowReader {
     public:
      explicit ColumnarRows(std::string const& path)
          : path_(path), plan_(plan_for_all(path)), columns_(column_names(plan_.schema)), texts_(columns_.size()) {
        row_.cells.resize(columns_.size());
      }

      std::vector<std::string> const& columns() const override { return columns_; }

      detail::TableRow const* next() override {
        while (!block_ || taken_ == block_->rows) {
          if (chunk_ == plan_.file->chunks) return nullptr;
          first_row_ += block_ ? block_->lines : 0;
          block_ = plan_.read(chunk_++);
          require_sound(*block_, path_, first_row_);
          taken_ = 0;
        }
        for (std::size_t column = 0; column < columns_.size(); ++column) row_.cells[column] = cell_in(column);
        ++taken_;
        ++row_.line;
        return &row_;
      }

     private:
      detail::TableCell cell_in(std::size_t column) {
        auto const type = plan_.schema[column].type;
        void const* const cell = block_->columns[column] + taken_ * size_of(type);
        return visit_type(type, [&]<class T>(std::type_identity<T>) -> detail::TableCell {
          auto const value = *static_cast<T const*>(cell);
          if constexpr (std::is_same_v<T, std::string_view>) {
            return {without_guard(value), {}};
          } else {
            auto const& text = texts_[column] = cell_text({type, cell});
            if constexpr (std::is_integral_v<T>) {
              return {text, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value}};
            } else {
              // A float32 counts as its shortest text, which is what a CSV file has for it.
              double number = value;
              std::from_chars(text.data(), text.data() + text.size(), number);
              return {text, number};
            }
          }
        });
      }

      std::string path_;
      ColumnPlan plan_;
      std::vector<std::string> columns_;
      std::vector<std::string> texts_;
      std::size_t chunk_ = 0;
      std::size_t first_row_ = 0;
      std::shared_ptr<Block const> block_;
      std::size_t taken_ = 0;
      detail::TableRow row_;
    };
  }  // namespace

  ColumnPlan plan_for_all(std::string const& path) {
    ColumnPlan plan(path, {}, {.finds_events = false});
    ColumnIndex planned(plan.schema);
    for (std::size_t field = 0; field < plan.file->columns.size(); ++field) {
      auto const& column = plan.file->columns[field];
      if (column.is_auxiliary) continue;
      if (planned.find(column.name)) throw Error("{}: duplicate column {}", path, excerpt(column.name));
      plan.schema.push_back({column.name, column.type});
      plan.layout->fields.emplace_back(field);
    }
    return plan;
  }

  void require_sound(Block const& block, std::string const& path, std::size_t first_row) {
    if (block.bad_line) throw Error("{}: {}", at_row(path, first_row + block.bad_line->line), block.bad_line->cause);
  }

  std::unique_ptr<detail::RowReader> open_columnar_rows(std::string const& path) {
    return std::make_unique<ColumnarRows>(path);
  }
}  // namespace sluice::io
