#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include <numeric>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/LeafFile.h"
#include "plugins/IO/src/arrow/MemoryPool.h"
#include "plugins/IO/src/arrow/PlainNumbers.h"
#include "plugins/IO/src/arrow/ReaderPool.h"

namespace sluice::io {
  namespace {
    class ParquetFile final : public LeafFile {
     public:
      explicit ParquetFile(std::shared_ptr<arrow::io::ReadableFile> file)
          : file_(std::move(file)), metadata_(parquet::ReadMetaData(file_)) {
        format = "Parquet";
        take_schema(*with_reader([](auto& reader) {
          std::shared_ptr<arrow::Schema> schema;
          check(reader.GetSchema(&schema));
          return schema;
        }));
        auto const parts = fields.empty() ? 0 : leaf(fields.back()).first_part + leaf(fields.back()).parts;
        if (parts != metadata_->num_columns()) throw Error("its columns do not match its schema");
        chunks = metadata_->num_row_groups();
        record = record_in(metadata_->key_value_metadata());
      }

      std::size_t rows_in(std::size_t chunk) const override {
        return metadata_->RowGroup(static_cast<int>(chunk))->num_rows();
      }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        RowGroupLists lists;
        return {rows_in(chunk), for_each_column(chunk, wanted, [&](auto& reader, std::size_t column) {
                  auto plain = is_plain(column) ? read_plain_numbers(*group_of(reader, chunk), leaf(column).first_part,
                                                                     columns[column].type, lists)
                                                : std::nullopt;
                  return plain ? *std::move(plain) : LeafFile::read(chunk, {&column, 1}).columns.front();
                })};
      }

      std::vector<StoredArray> carry(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        return for_each_column(chunk, wanted, [&](auto& reader, std::size_t column) {
          std::vector<int> parts(leaf(column).parts);
          std::iota(parts.begin(), parts.end(), leaf(column).first_part);
          auto const pieces = checked(reader.ReadRowGroup(static_cast<int>(chunk), parts))->column(0);
          if (std::cmp_not_equal(pieces->length(), rows_in(chunk))) throw Error("a column ends before its row group");
          auto const array = pieces->num_chunks() == 0   ? checked(arrow::MakeEmptyArray(pieces->type()))
                             : pieces->num_chunks() == 1 ? pieces->chunk(0)
                                                         : checked(arrow::Concatenate(pieces->chunks(), memory_pool()));
          if (array->type_id() == arrow::Type::DICTIONARY) check(array->ValidateFull());
          return column_in(array, column, true);
        });
      }

      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        if (!is_plain(column)) return std::nullopt;
        return with_reader([&](auto& reader) {
          return read_plain_repeats(*group_of(reader, chunk), leaf(column).first_part, columns[column].type);
        });
      }

     private:
      using Reader = parquet::arrow::FileReader;

      static std::shared_ptr<parquet::RowGroupReader> group_of(Reader& reader, std::size_t chunk) {
        return reader.parquet_reader()->RowGroup(static_cast<int>(chunk));
      }

      bool is_plain(std::size_t column) const { return leaf(column).parts == 1 && columns[column].unreadable.empty(); }

      template <class Action>
      std::invoke_result_t<Action, Reader&> with_reader(Action action) const {
        return readers_.use({}, [&] { return make_reader(); }, action);
      }

      template <class Action, class Result = std::invoke_result_t<Action, Reader&, std::size_t>>
      std::vector<Result> for_each_column(std::size_t chunk, std::span<std::size_t const> wanted, Action action) const {
        constexpr std::size_t cells_for_a_task = 1 << 15;
        std::vector<Result> results(wanted.size());
        parallel_for(wanted.size(), cells_for_a_task / (rows_in(chunk) + 1) + 1,
                     [&](std::size_t begin, std::size_t end) {
                       for (auto i = begin; i < end; ++i)
                         results[i] = with_reader([&](Reader& reader) { return action(reader, wanted[i]); });
                     });
        return results;
      }

      std::shared_ptr<Reader> make_reader() const {
        parquet::ReaderProperties properties(memory_pool());
        properties.set_page_checksum_verification(true);
        parquet::ArrowReaderProperties arrow_properties(false);
        arrow_properties.set_pre_buffer(false);
        arrow_properties.set_arrow_extensions_enabled(true);
        parquet::arrow::FileReaderBuilder builder;
        check(builder.Open(file_, properties, metadata_));
        return checked(builder.memory_pool(memory_pool())->properties(arrow_properties)->Build());
      }

      std::shared_ptr<arrow::io::RandomAccessFile> file_;
      std::shared_ptr<parquet::FileMetaData> metadata_;
      mutable ReaderPool<Reader> readers_;
    };
  }  // namespace

  std::unique_ptr<ColumnarFile> open_parquet(std::shared_ptr<arrow::io::ReadableFile> file) {
    return std::make_unique<ParquetFile>(std::move(file));
  }
}  // namespace sluice::io
