#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/writer.h>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/arrow/Arrays.h"
#include "plugins/IO/src/arrow/Files.h"

namespace sluice::io {
  namespace {
    class SinkStream final : public arrow::io::OutputStream {
     public:
      explicit SinkStream(ByteSink sink) : sink_(std::move(sink)) {}

      arrow::Status Close() override {
        sink_ = nullptr;
        return {};
      }

      bool closed() const override { return !sink_; }
      arrow::Result<std::int64_t> Tell() const override { return position_; }

      arrow::Status Write(void const* data, std::int64_t size) override {
        try {
          if (sink_) sink_({static_cast<char const*>(data), static_cast<std::size_t>(size)});
          position_ += size;
          return {};
        } catch (...) {
          failure_ = std::current_exception();
          sink_ = nullptr;
          return arrow::Status::IOError("cannot write");
        }
      }

      /// The sink's own error says more than what Arrow makes of it.
      void check_result(arrow::Status const& status) const {
        if (failure_) std::rethrow_exception(failure_);
        check(status);
      }

     private:
      ByteSink sink_;
      std::int64_t position_ = 0;
      std::exception_ptr failure_;
    };

    class ArrowEncoder : public ColumnarEncoder {
     protected:
      ArrowEncoder(std::vector<StoredColumn> columns, ByteSink sink)
          : columns_(std::move(columns)), stream_(std::make_shared<SinkStream>(std::move(sink))) {
        arrow::FieldVector fields;
        for (auto const& column : columns_) fields.push_back(arrow::field(column.name, arrow_type(column), false));
        schema_ = arrow::schema(fields);
      }

      std::shared_ptr<arrow::RecordBatch> batch_of(Chunk const& chunk) const {
        arrow::ArrayVector arrays;
        for (auto const& column : columns_)
          arrays.push_back(array_of(chunk.columns[arrays.size()], chunk.rows, column));
        return arrow::RecordBatch::Make(schema_, static_cast<std::int64_t>(chunk.rows), arrays);
      }

      std::shared_ptr<SinkStream> const& stream() const { return stream_; }
      std::shared_ptr<arrow::Schema> const& schema() const { return schema_; }

     private:
      std::vector<StoredColumn> columns_;
      std::shared_ptr<SinkStream> stream_;
      std::shared_ptr<arrow::Schema> schema_;
    };

    class ParquetEncoder final : public ArrowEncoder {
     public:
      ParquetEncoder(std::vector<StoredColumn> const& columns, ByteSink sink) : ArrowEncoder(columns, std::move(sink)) {
        parquet::WriterProperties::Builder properties;
        properties.compression(parquet::Compression::SNAPPY)->max_row_group_length(INT64_MAX)->enable_page_checksum();
        // Measured numbers seldom repeat, and looking each up would take most of the time.
        for (auto const& column : columns) {
          if (column.type != ColumnType::float32 && column.type != ColumnType::float64) continue;
          properties.disable_dictionary(column.is_list ? column.name + ".list.element" : column.name);
        }
        parquet::ArrowWriterProperties::Builder arrow_properties;
        if (thread_count() > 1) {
          threads_ = checked(arrow::internal::ThreadPool::Make(thread_count()));
          arrow_properties.set_use_threads(true)->set_executor(threads_.get());
        }
        auto writer = parquet::arrow::FileWriter::Open(*schema(), arrow::default_memory_pool(), stream(),
                                                       properties.build(), arrow_properties.build());
        stream()->check_result(writer.status());
        writer_ = checked(std::move(writer));
      }

      /// Arrow would otherwise end a file that is being thrown away, and a reader of a stream would take it for whole.
      ~ParquetEncoder() override { std::ignore = stream()->Close(); }

      void write(Chunk const& chunk) override {
        auto const batch = batch_of(chunk);
        // A buffered row group lets threads share the columns, but holds tens of kilobytes for each, however short.
        if (batch->num_rows() <= most_unbuffered_rows) {
          stream()->check_result(writer_->NewRowGroup());
          for (auto const& column : batch->columns()) stream()->check_result(writer_->WriteColumnChunk(*column));
          return;
        }
        stream()->check_result(writer_->NewBufferedRowGroup());
        stream()->check_result(writer_->WriteRecordBatch(*batch));
      }

      void finish(std::string const& record) override {
        if (!record.empty()) check(writer_->AddKeyValueMetadata(arrow::key_value_metadata({record_key}, {record})));
        stream()->check_result(writer_->Close());
      }

     private:
      static constexpr std::int64_t most_unbuffered_rows = 1024;

      std::shared_ptr<arrow::internal::ThreadPool> threads_;
      std::unique_ptr<parquet::arrow::FileWriter> writer_;
    };

    class IpcEncoder final : public ArrowEncoder {
     public:
      /// Other libraries show the schema's metadata, which comes first. What only the end can tell is in the footer's.
      IpcEncoder(std::vector<StoredColumn> const& columns, ByteSink sink, std::string const& provenance)
          : ArrowEncoder(columns, std::move(sink)) {
        auto const described = provenance.empty()
                                   ? schema()
                                   : schema()->WithMetadata(arrow::key_value_metadata({record_key}, {provenance}));
        writer_ =
            checked(arrow::ipc::MakeFileWriter(stream(), described, arrow::ipc::IpcWriteOptions::Defaults(), footer_));
      }

      void write(Chunk const& chunk) override { stream()->check_result(writer_->WriteRecordBatch(*batch_of(chunk))); }

      void finish(std::string const& record) override {
        if (!record.empty()) footer_->Append(record_key, record);
        stream()->check_result(writer_->Close());
      }

     private:
      std::shared_ptr<arrow::KeyValueMetadata> footer_ = std::make_shared<arrow::KeyValueMetadata>();
      std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
    };
  }  // namespace

  std::unique_ptr<ColumnarEncoder> write_parquet(std::vector<StoredColumn> const& columns, ByteSink sink) {
    return std::make_unique<ParquetEncoder>(columns, std::move(sink));
  }

  std::unique_ptr<ColumnarEncoder> write_ipc(std::vector<StoredColumn> const& columns, ByteSink sink,
                                             std::string const& provenance) {
    return std::make_unique<IpcEncoder>(columns, std::move(sink), provenance);
  }
}  // namespace sluice::io
