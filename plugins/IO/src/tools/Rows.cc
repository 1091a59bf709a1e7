#include "plugins/IO/src/tools/Rows.h"

#include "plugins/IO/src/columnar/ColumnarRows.h"
#include "plugins/IO/src/csv/CsvRows.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    class FolderRows final : public RowReader {
     public:
      explicit FolderRows(std::string const& folder)
          : paths_(expand_inputs({folder}).paths), part_(open_rows(paths_.front())), columns_(part_->columns()) {}

      std::vector<std::string> const& columns() const override { return columns_; }
      bool is_redundant(std::size_t column) const override { return part_->is_redundant(column); }
      bool has_empty_events() const override { return part_->has_empty_events(); }

      TableRow const* next() override {
        auto const* row = part_->next();
        for (; !row && opened_ < paths_.size(); row = part_->next()) {
          part_ = open_rows(paths_[opened_]);
          if (part_->columns() != columns_)
            throw Error("{}: its columns are not those of {}", paths_[opened_], paths_.front());
          ++opened_;
        }
        if (!row) return nullptr;
        row_ = *row;
        row_.line = rows_ + 1;
        rows_ += row->is_empty_event ? 0 : 1;
        return &row_;
      }

     private:
      std::vector<std::string> paths_;
      std::unique_ptr<RowReader> part_;
      std::vector<std::string> columns_;
      std::size_t opened_ = 1;
      std::uint64_t rows_ = 0;
      TableRow row_;
    };
  }  // namespace

  std::unique_ptr<RowReader> open_rows(std::string const& path) {
    if (std::error_code missing; std::filesystem::is_directory(path, missing))
      return std::make_unique<FolderRows>(path);
    return is_columnar(path) ? open_columnar_rows(path) : std::make_unique<CsvRows>(path);
  }
}  // namespace sluice::io
