#include <arrow/c/bridge.h>
#include <arrow/device.h>
#include <arrow/record_batch.h>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/LeafFile.h"
#include "plugins/IO/src/arrow/MemoryPool.h"

namespace sluice::io {
  namespace {
    /// With copies of what joining arrays would go on sharing: dictionaries, and the text behind views.
    std::shared_ptr<arrow::ArrayData> with_own_values(arrow::ArrayData const& data) {
      auto const host = arrow::CPUDevice::memory_manager(memory_pool());
      auto own = data.Copy();
      for (auto& child : own->child_data) child = with_own_values(*child);
      if (own->dictionary) own->dictionary = checked(own->dictionary->CopyTo(host));
      if (!arrow::is_binary_view_like(own->type->storage_id())) return own;
      for (auto& text : std::span(own->buffers).subspan(2)) text = checked(arrow::Buffer::Copy(text, host));
      return own;
    }

    bool has_null_at_any_depth(arrow::ArrayData const& data) {
      return data.MayHaveLogicalNulls() ||
             std::ranges::any_of(data.child_data, [](auto const& child) { return has_null_at_any_depth(*child); });
    }

    /// A table in the memory of another library, cut into chunks that threads can share.
    class MemoryFile final : public WholeFieldFile {
     public:
      MemoryFile(ArrowArrayStream& stream, bool copies) : copies_(copies) {
        format = "Arrow in memory";
        auto const reader = checked(arrow::ImportRecordBatchReader(&stream));
        take_schema(*reader->schema());
        for (auto const& batch : checked(reader->ToRecordBatches())) {
          check(batch->Validate());
          auto columns = batch->column_data();
          for (auto& column : columns) column = copies ? with_own_values(*column) : column;
          cut(arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns)));
        }
        chunks = slices_.size();
      }

      std::size_t rows_in(std::size_t chunk) const override { return slices_[chunk].rows; }

      bool may_have_nulls(std::size_t chunk, std::size_t column) const override {
        return has_null_at_any_depth(*slices_[chunk].batch->column_data(leaf(column).field));
      }

      /// It spares a column of keys its copy.
      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        auto const type = columns[column].type;
        if (!leaf(column).members.empty() || !is_long_integer(type)) return std::nullopt;
        auto const array = slice_of(chunk, leaf(column).field);
        if (!array->type()->Equals(arrow_type(type)) || array->null_count() > 0) return std::nullopt;
        RepeatFinder<std::uint64_t> finder;
        finder.add({array->data()->GetValues<std::uint64_t>(1), rows_in(chunk)});
        return finder.finish(type);
      }

     private:
      struct Slice {
        std::shared_ptr<arrow::RecordBatch> batch;
        std::int64_t first;
        std::int64_t rows;
      };

      void cut(std::shared_ptr<arrow::RecordBatch> const& batch) {
        constexpr std::int64_t bytes_of_widest_column = 512 << 10;
        auto const rows = batch->num_rows();
        std::int64_t widest = 1;
        for (auto const& array : batch->columns()) widest = std::max(widest, weight_of(*array, 0, rows));
        auto const step = divide_up(rows, divide_up(widest, bytes_of_widest_column));
        for (std::int64_t first = 0; first < rows; first += step)
          slices_.push_back({batch, first, std::min(step, rows - first)});
      }

      StoredArray slice_of(std::size_t chunk, int field) const {
        auto const& [batch, first, rows] = slices_[chunk];
        return batch->column(field)->Slice(first, rows);
      }

      arrow::ArrayVector read_fields(std::size_t chunk, std::vector<int> const& chosen) const override {
        arrow::ArrayVector arrays;
        for (int const field : chosen)
          arrays.push_back(copies_ ? concatenate({slice_of(chunk, field)}) : slice_of(chunk, field));
        return arrays;
      }

      std::vector<Slice> slices_;
      bool copies_;
    };
  }  // namespace

  std::unique_ptr<ColumnarFile> open_in_memory(ArrowArrayStream& stream, bool copies) {
    return std::make_unique<MemoryFile>(stream, copies);
  }
}  // namespace sluice::io
