#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <fcntl.h>

#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/LeafFile.h"
#include "plugins/IO/src/arrow/ReaderPool.h"

namespace sluice::io {
  namespace {
    using arrow::ipc::RecordBatchFileReader;

    constexpr std::int64_t most_rows_in_chunk = 1 << 18;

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

    /// Offsets and indices come straight from the file.
    arrow::ArrayVector validated(arrow::ArrayVector arrays) {
      for (auto const& array : arrays) check(array->ValidateFull());
      return arrays;
    }

    /// Plain numbers in a file without compression are not read here at all: it only says where they are.
    class IpcFile final : public WholeFieldFile {
     public:
      IpcFile(std::shared_ptr<arrow::io::ReadableFile> file, std::string const& path) : file_(std::move(file)) {
        format = "Arrow IPC";
        if (!ends_with(*file_, "ARROW1")) throw Error("it has no footer, so it may have been cut short");
        auto const reader = checked(RecordBatchFileReader::Open(file_));
        take_schema(*reader->schema());
        record = record_in(reader->metadata());
        find_places(path, *reader->schema(), reader->num_record_batches());
        chunks = slices_.empty() ? reader->num_record_batches() : slices_.size();
      }

      std::size_t rows_in(std::size_t chunk) const override {
        return slices_.empty() ? read_batch(static_cast<int>(chunk), {0})->num_rows() : slices_[chunk].rows;
      }

      std::optional<FilePlace> place_of(std::size_t chunk, std::size_t column) const override {
        if (slices_.empty()) return std::nullopt;
        auto const& slice = slices_[chunk];
        auto const start = starts_[slice.batch][leaf(column).field];
        if (start == 0) return std::nullopt;
        return FilePlace{descriptor_, start + slice.first * size_of(columns[column].type)};
      }

      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        auto const place = place_of(chunk, column);
        auto const type = columns[column].type;
        auto const find = [&]<class T>(T) {
          constexpr std::size_t piece_rows = (256 << 10) / sizeof(T);
          thread_local std::vector<T> piece(piece_rows);
          RepeatFinder<T> finder;
          for (std::size_t row = 0; row < rows_in(chunk); row += piece_rows) {
            auto const rows = std::min(piece_rows, rows_in(chunk) - row);
            place->read(row * sizeof(T), {reinterpret_cast<char*>(piece.data()), rows * sizeof(T)});
            finder.add({piece.data(), rows});
          }
          return finder.finish(type);
        };
        if (place && size_of(type) == sizeof(std::uint64_t)) return find(std::uint64_t{});
        return place && size_of(type) == sizeof(std::uint32_t) ? std::optional(find(std::uint32_t{})) : std::nullopt;
      }

     private:
      struct Slice {
        int batch;
        std::int64_t first;
        std::int64_t rows;
        bool is_whole;
      };

      /// A field of a long batch, which the threads that read its slices share.
      struct Shared {
        std::mutex mutex;
        StoredArray array;
      };

      static bool is_plain(arrow::DataType const& type) {
        return arrow::is_integer(type.id()) || type.id() == arrow::Type::FLOAT || type.id() == arrow::Type::DOUBLE;
      }

      /// Reading from a mapping copies nothing, and touches only the batches' headers.
      void find_places(std::string const& path, arrow::Schema const& schema, int batches) {
        std::vector<int> plain;
        for (int field = 0; field < schema.num_fields(); ++field) {
          if (is_plain(*schema.field(field)->type())) plain.push_back(field);
        }
        if (plain.empty()) return;
        auto const mapped = checked(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
        auto const whole = checked(mapped->ReadAt(0, checked(mapped->GetSize())));
        auto const reader = checked(RecordBatchFileReader::Open(mapped, ipc_options(plain)));
        for (int batch = 0; batch < batches; ++batch) {
          auto const read = checked(reader->ReadRecordBatch(batch));
          check(read->Validate());
          auto& starts = starts_.emplace_back(schema.num_fields());
          for (int place = 0; place < read->num_columns() && read->num_rows() > 0; ++place) {
            auto const& data = *read->column_data(place);
            auto const start = data.buffers[1]->address() - whole->address();
            if (std::cmp_greater_equal(start, whole->size())) return slices_.clear();  // It was compressed.
            if (data.null_count == 0) starts[plain[place]] = start;
          }
          auto const rows = read->num_rows();
          for (std::int64_t first = 0; first < rows; first += most_rows_in_chunk)
            slices_.push_back({batch, first, std::min(most_rows_in_chunk, rows - first), rows <= most_rows_in_chunk});
        }
        descriptor_ = std::make_shared<FileDescriptor>(::fcntl(file_->file_descriptor(), F_DUPFD_CLOEXEC, 0));
        if (!descriptor_->is_open()) throw Error("{}", system_failure());
      }

      std::shared_ptr<arrow::RecordBatch> read_batch(int place, std::vector<int> const& chosen) const {
        auto batch = readers_.use(
            chosen, [&] { return checked(RecordBatchFileReader::Open(file_, ipc_options(chosen))); },
            [&](auto& reader) { return checked(reader.ReadRecordBatch(place)); });
        check(batch->Validate());
        return batch;
      }

      arrow::ArrayVector read_fields(std::size_t chunk, std::vector<int> const& chosen) const override {
        if (slices_.empty() || slices_[chunk].is_whole)
          return validated(
              read_batch(slices_.empty() ? static_cast<int>(chunk) : slices_[chunk].batch, chosen)->columns());
        auto const& slice = slices_[chunk];
        arrow::ArrayVector arrays;
        for (int const field : chosen) {
          auto const start = starts_[slice.batch][field];
          if (start == 0) {
            arrays.push_back(shared_field(slice.batch, field)->Slice(slice.first, slice.rows));
            continue;
          }
          auto const& type = columns[fields[field]].field->type();
          auto const bytes = checked(file_->ReadAt(static_cast<std::int64_t>(start) + slice.first * type->byte_width(),
                                                   slice.rows * type->byte_width()));
          check(arrays.emplace_back(arrow::MakeArray(arrow::ArrayData::Make(type, slice.rows, {nullptr, bytes}, 0)))
                    ->Validate());
        }
        return arrays;
      }

      StoredArray shared_field(int batch, int field) const {
        std::unique_lock lock(mutex_);
        // Threads may still be at the batch before.
        shared_.erase(shared_.begin(), shared_.lower_bound({batch - 1, 0}));
        auto& entry = shared_[{batch, field}];
        auto const shared = entry ? entry : entry = std::make_shared<Shared>();
        lock.unlock();
        std::scoped_lock const reading(shared->mutex);
        if (!shared->array) shared->array = validated(read_batch(batch, {field})->columns()).front();
        return shared->array;
      }

      std::shared_ptr<arrow::io::ReadableFile> file_;
      std::shared_ptr<FileDescriptor> descriptor_;
      std::vector<Slice> slices_;                       ///< Empty if the chunks are the batches.
      std::vector<std::vector<std::uint64_t>> starts_;  ///< By batch and field; 0 unless it lies there plainly.
      mutable ReaderPool<RecordBatchFileReader> readers_;
      mutable std::mutex mutex_;
      mutable std::map<std::pair<int, int>, std::shared_ptr<Shared>> shared_;
    };

    /// A stream has no index. Its batches point into the mapped file, unless they are compressed.
    class IpcStream final : public WholeFieldFile {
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

     private:
      arrow::ArrayVector read_fields(std::size_t chunk, std::vector<int> const& chosen) const override {
        return validated(checked(batches_[chunk]->SelectColumns(chosen))->columns());
      }

      arrow::RecordBatchVector batches_;
    };
  }  // namespace

  std::unique_ptr<ColumnarFile> open_ipc_file(std::shared_ptr<arrow::io::ReadableFile> file, std::string const& path) {
    return std::make_unique<IpcFile>(std::move(file), path);
  }

  std::unique_ptr<ColumnarFile> open_ipc_stream(std::string const& path) { return std::make_unique<IpcStream>(path); }
}  // namespace sluice::io
