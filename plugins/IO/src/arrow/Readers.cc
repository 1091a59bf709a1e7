#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/chunked_array.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/arrow/Arrays.h"
#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/PlainNumbers.h"

namespace sluice::io {
  namespace {
    using File = std::shared_ptr<arrow::io::RandomAccessFile>;

    std::string record_in(std::shared_ptr<arrow::KeyValueMetadata const> const& metadata) {
      return metadata ? metadata->Get(record_key).ValueOr("") : "";
    }

    /// Arrow's readers serve one thread at a time, and making one takes as long as the file's index is.
    template <class Reader>
    class ReaderPool {
     public:
      using Fields = std::vector<int>;

      template <class Make, class Use>
      auto use(Fields const& fields, Make make, Use action) {
        std::unique_lock lock(mutex_);
        auto idle = idle_.extract(fields);
        lock.unlock();
        std::shared_ptr<Reader> const reader = idle ? idle.mapped() : make();
        auto result = action(*reader);
        lock.lock();
        idle_.emplace(fields, reader);
        return result;
      }

     private:
      std::mutex mutex_;
      std::multimap<Fields, std::shared_ptr<Reader>> idle_;
    };

    class ArrowFile : public ColumnarFile {
     protected:
      void take_schema(arrow::Schema const& schema) {
        leaves_ = leaves_of(schema);
        for (auto const& leaf : leaves_) columns.push_back(leaf.column);
        if (schema.metadata()) pandas_metadata = schema.metadata()->Get("pandas").ValueOr("");
      }

      Leaf const& leaf(std::size_t column) const { return leaves_[column]; }

      /// Offsets and indices come straight from the file.
      Cells checked_cells(std::shared_ptr<arrow::Array> const& array, std::size_t column) const {
        check(array->ValidateFull());
        return cells_of(array, leaf(column), false);
      }

     private:
      std::vector<Leaf> leaves_;
    };

    class ParquetFile final : public ArrowFile {
     public:
      explicit ParquetFile(File file) : file_(std::move(file)), metadata_(parquet::ReadMetaData(file_)) {
        format = "Parquet";
        std::shared_ptr<arrow::Schema> schema;
        check(make_reader()->GetSchema(&schema));
        take_schema(*schema);
        if (std::ssize(columns) != metadata_->num_columns()) throw Error("its columns do not match its schema");
        chunks = metadata_->num_row_groups();
        record = record_in(metadata_->key_value_metadata());
      }

      std::size_t rows_in(std::size_t chunk) const override {
        return metadata_->RowGroup(static_cast<int>(chunk))->num_rows();
      }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        constexpr std::size_t rows_for_a_task = 1 << 15;
        Chunk result{rows_in(chunk), std::vector<Cells>(wanted.size())};
        auto const read_columns = [&](std::size_t begin, std::size_t end) {
          for (auto i = begin; i < end; ++i) {
            result.columns[i] = readers_.use(
                {}, [&] { return make_reader(); },
                [&](auto& reader) {
                  return read_column(reader, static_cast<int>(chunk), static_cast<int>(wanted[i]));
                });
          }
        };
        result.rows < rows_for_a_task ? read_columns(0, wanted.size()) : parallel_for(wanted.size(), 1, read_columns);
        return result;
      }

      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        return readers_.use(
            {}, [&] { return make_reader(); },
            [&](auto& reader) {
              return read_plain_repeats(*reader.parquet_reader()->RowGroup(static_cast<int>(chunk)),
                                        static_cast<int>(column), columns[column].type);
            });
      }

     private:
      std::shared_ptr<parquet::arrow::FileReader> make_reader() const {
        parquet::ReaderProperties properties;
        properties.set_page_checksum_verification(true);
        parquet::ArrowReaderProperties arrow_properties(false);
        arrow_properties.set_pre_buffer(false);
        parquet::arrow::FileReaderBuilder builder;
        check(builder.Open(file_, properties, metadata_));
        return checked(builder.properties(arrow_properties)->Build());
      }

      Cells read_column(parquet::arrow::FileReader& reader, int group, int column) const {
        auto plain = read_plain_numbers(*reader.parquet_reader()->RowGroup(group), column, leaf(column).column.type);
        if (plain) return *std::move(plain);
        auto const pieces = checked(reader.ReadRowGroup(group, {column}))->column(0);
        if (std::cmp_not_equal(pieces->length(), rows_in(group))) throw Error("a column ends before its row group");
        auto const array = pieces->num_chunks() == 0   ? checked(arrow::MakeEmptyArray(pieces->type()))
                           : pieces->num_chunks() == 1 ? pieces->chunk(0)
                                                       : checked(arrow::Concatenate(pieces->chunks()));
        if (array->type_id() == arrow::Type::DICTIONARY) check(array->ValidateFull());
        return cells_of(array, leaf(column), true);
      }

      File file_;
      std::shared_ptr<parquet::FileMetaData> metadata_;
      mutable ReaderPool<parquet::arrow::FileReader> readers_;
    };

    arrow::ipc::IpcReadOptions ipc_options(std::vector<int> fields) {
      auto options = arrow::ipc::IpcReadOptions::Defaults();
      options.included_fields = std::move(fields);
      options.use_threads = false;
      options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
      return options;
    }

    bool ends_with(arrow::io::RandomAccessFile& file, std::string_view mark) {
      auto const start = checked(file.GetSize()) - std::ssize(mark);
      return start >= 0 && checked(file.ReadAt(start, std::ssize(mark)))->ToString() == mark;
    }

    class IpcFile final : public ArrowFile {
     public:
      explicit IpcFile(File file) : file_(std::move(file)) {
        format = "Arrow IPC";
        constexpr std::string_view end_mark = "ARROW1";
        if (!ends_with(*file_, end_mark)) throw Error("it has no footer, so it may have been cut short");
        auto const reader = checked(arrow::ipc::RecordBatchFileReader::Open(file_));
        take_schema(*reader->schema());
        chunks = reader->num_record_batches();
        record = record_in(reader->metadata());
      }

      std::size_t rows_in(std::size_t chunk) const override { return read_fields(chunk, {0})->num_rows(); }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        std::vector<int> fields;
        for (auto const column : wanted) fields.push_back(leaf(column).field);
        std::ranges::sort(fields);
        fields.erase(std::ranges::unique(fields).begin(), fields.end());
        auto const batch = read_fields(chunk, fields);
        Chunk result{static_cast<std::size_t>(batch->num_rows()), {}};
        for (auto const column : wanted) {
          auto const place = std::ranges::lower_bound(fields, leaf(column).field) - fields.begin();
          result.columns.push_back(checked_cells(batch->column(static_cast<int>(place)), column));
        }
        return result;
      }

     private:
      std::shared_ptr<arrow::RecordBatch> read_fields(std::size_t chunk, std::vector<int> const& fields) const {
        auto batch = readers_.use(
            fields, [&] { return checked(arrow::ipc::RecordBatchFileReader::Open(file_, ipc_options(fields))); },
            [&](auto& reader) { return checked(reader.ReadRecordBatch(static_cast<int>(chunk))); });
        check(batch->Validate());
        return batch;
      }

      File file_;
      mutable ReaderPool<arrow::ipc::RecordBatchFileReader> readers_;
    };

    /// A stream has no index. Its batches point into the mapped file, unless they are compressed.
    class IpcStream final : public ArrowFile {
     public:
      explicit IpcStream(std::string const& path) {
        format = "Arrow IPC stream";
        auto const file = checked(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
        auto const reader = checked(arrow::ipc::RecordBatchStreamReader::Open(file, ipc_options({})));
        take_schema(*reader->schema());
        batches_ = checked(reader->ToRecordBatches());
        for (auto const& batch : batches_) check(batch->Validate());
        chunks = batches_.size();
        // The format lets a stream end without this, but then one that was cut between two batches looks whole.
        constexpr std::string_view end_mark("\xFF\xFF\xFF\xFF\0\0\0\0", 8);
        if (!ends_with(*file, end_mark)) throw Error("it has no end-of-stream mark, so it may have been cut short");
      }

      std::size_t rows_in(std::size_t chunk) const override { return batches_[chunk]->num_rows(); }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        Chunk result{rows_in(chunk), {}};
        for (auto const column : wanted) {
          result.columns.push_back(checked_cells(batches_[chunk]->column(leaf(column).field), column));
        }
        return result;
      }

     private:
      arrow::RecordBatchVector batches_;
    };
  }  // namespace

  std::unique_ptr<ColumnarFile> open_arrow(std::string const& path) {
    auto const file = checked(arrow::io::ReadableFile::Open(path));
    auto const head = checked(file->ReadAt(0, 4))->ToString();
    if (head == "PAR1" || head == "PARE") return std::make_unique<ParquetFile>(file);
    if (head == "ARRO") return std::make_unique<IpcFile>(file);
    if (head == "\xFF\xFF\xFF\xFF") return std::make_unique<IpcStream>(path);
    if (head == "FEA1") throw Error("it is Feather version 1, which is not supported; write it as version 2");
    throw Error("its content is neither Parquet nor Arrow IPC");
  }
}  // namespace sluice::io

extern "C" SLUICE_API sluice::io::ArrowBridge const sluice_bridge{sluice::io::open_arrow, sluice::io::write_parquet,
                                                                  sluice::io::write_ipc};
