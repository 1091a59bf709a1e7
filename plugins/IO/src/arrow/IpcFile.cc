#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <fcntl.h>

#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/IpcLayout.h"
#include "plugins/IO/src/arrow/LeafFile.h"
#include "plugins/IO/src/arrow/MemoryPool.h"
#include "plugins/IO/src/arrow/ReaderPool.h"

namespace sluice::io {
  namespace {
    using arrow::ipc::RecordBatchFileReader;

    constexpr std::int64_t least_bytes_in_place = 64 << 10;
    constexpr std::int64_t most_bytes_in_chunk = 16 << 20;
    constexpr std::int64_t most_rows_in_chunk = 1 << 18;

    arrow::ipc::IpcReadOptions ipc_options(std::vector<int> fields) {
      auto options = arrow::ipc::IpcReadOptions::Defaults();
      options.included_fields = std::move(fields);
      options.memory_pool = memory_pool();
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

    /// Batches in flight keep their files open, and each may have thousands of small ones. Null if many are open.
    std::shared_ptr<FileDescriptor const> lend_descriptor(arrow::io::ReadableFile const& file) {
      constexpr int most_lent = 128;
      static std::atomic<int> lent = 0;
      if (lent >= most_lent) return nullptr;
      auto copy = std::make_unique<FileDescriptor const>(::fcntl(file.file_descriptor(), F_DUPFD_CLOEXEC, 0));
      if (!copy->is_open()) return nullptr;
      ++lent;
      return {copy.release(), [](FileDescriptor const* done) {
                delete done;
                --lent;
              }};
    }

    /// Plain numbers in a file without compression are not read here at all: it only says where they are.
    class IpcFile final : public WholeFieldFile {
     public:
      explicit IpcFile(std::shared_ptr<arrow::io::ReadableFile> file) : file_(std::move(file)) {
        format = "Arrow IPC";
        if (!ends_with(*file_, "ARROW1")) throw Error("it has no footer, so it may have been cut short");
        auto const reader = checked(RecordBatchFileReader::Open(file_));
        take_schema(*reader->schema());
        record = record_in(reader->metadata());
        chunks = reader->num_record_batches();
        auto const size = checked(file_->GetSize());
        if (chunks == 0 || size < least_bytes_in_place) return;
        layout_ = std::make_unique<IpcLayout>(file_);
        if (layout_->find(0)) descriptor_ = lend_descriptor(*file_);
        if (size / reader->num_record_batches() > most_bytes_in_chunk) cut_into_slices();
      }

      std::size_t rows_in(std::size_t chunk) const override {
        if (!slices_.empty()) return slices_[chunk].rows;
        auto const batch = descriptor_ ? layout_->find(static_cast<int>(chunk)) : std::nullopt;
        if (batch && has_places(*batch)) return batch->rows;
        return read_batch(static_cast<int>(chunk), std::vector<int>(fields.empty() ? 0 : 1))->num_rows();
      }

      std::vector<FilePlace> places_of(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        std::vector<FilePlace> places(wanted.size());
        auto const batch = descriptor_ ? layout_->find(batch_of(chunk)) : std::nullopt;
        if (!batch) return places;
        auto const slice = slices_.empty() ? Slice{batch_of(chunk), 0, batch->rows} : slices_[chunk];
        std::ranges::transform(wanted, places.begin(), [&](std::size_t column) {
          auto const& field = batch->fields[leaf(column).field];
          auto const place = field.value_bytes == size_of(columns[column].type) ? place_in(field, slice) : std::nullopt;
          return place.value_or(FilePlace());
        });
        return places;
      }

      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        auto const place = places_of(chunk, {&column, 1}).front();
        auto const type = columns[column].type;
        auto const find = [&]<class T>(T) {
          constexpr std::size_t piece_rows = (256 << 10) / sizeof(T);
          thread_local std::vector<T> piece(piece_rows);
          RepeatFinder<T> finder;
          for (std::size_t row = 0; row < place.rows; row += piece_rows) {
            auto const rows = std::min(piece_rows, place.rows - row);
            place.read(row * sizeof(T), {reinterpret_cast<char*>(piece.data()), rows * sizeof(T)});
            finder.add({piece.data(), rows});
          }
          return finder.finish(type);
        };
        if (!place.file || place.lists) return std::nullopt;
        if (size_of(type) == sizeof(std::uint64_t)) return find(std::uint64_t{});
        return size_of(type) == sizeof(std::uint32_t) ? std::optional(find(std::uint32_t{})) : std::nullopt;
      }

     private:
      struct Slice {
        int batch;
        std::int64_t first;
        std::int64_t rows;
      };

      /// A field of a long batch, which the threads that read its slices share.
      struct Shared {
        std::mutex mutex;
        StoredArray array;
      };

      int batch_of(std::size_t chunk) const { return slices_.empty() ? static_cast<int>(chunk) : slices_[chunk].batch; }

      /// Then the length of a buffer bears out its count of rows.
      static bool has_places(IpcLayout::Batch const& batch) {
        return std::ranges::any_of(batch.fields, [](auto const& field) { return field.values != 0; });
      }

      /// A table that was written as one batch is then read in parallel, and in bounded memory.
      void cut_into_slices() {
        std::vector<Slice> slices;
        for (int place = 0; std::cmp_less(place, chunks); ++place) {
          auto const batch = layout_->find(place);
          if (!batch || (batch->rows != 0 && !has_places(*batch))) return;
          for (std::int64_t first = 0; first < batch->rows; first += most_rows_in_chunk)
            slices.push_back({place, first, std::min(most_rows_in_chunk, batch->rows - first)});
        }
        slices_ = std::move(slices);
        chunks = slices_.size();
      }

      /// Its lists start at 0. Nothing if they have too many items for that.
      std::optional<FilePlace> place_in(IpcLayout::Field const& field, Slice const& slice) const {
        std::size_t const rows = slice.rows;
        if (field.values == 0) return std::nullopt;
        if (field.offsets == 0) return {{descriptor_, field.values + slice.first * field.value_bytes, rows}};
        auto const read_lists = [&]<class T>(T) -> std::optional<FilePlace> {
          auto const bytes = read_exactly(field.offsets + slice.first * sizeof(T), (rows + 1) * sizeof(T));
          auto const offsets = bytes->template span_as<T>();
          if (offsets.front() < 0 || offsets.back() > field.value_count || !std::ranges::is_sorted(offsets))
            throw Error("the offsets of its lists are damaged");
          if (offsets.back() - offsets.front() > max_index) return std::nullopt;
          auto const lists = std::make_shared<std::vector<Index>>(rows + 1);
          std::ranges::transform(offsets, lists->begin(),
                                 [first = offsets.front()](T start) { return static_cast<Index>(start - first); });
          return {{descriptor_, field.values + offsets.front() * field.value_bytes, rows, lists}};
        };
        return field.offset_bytes == sizeof(std::int32_t) ? read_lists(std::int32_t{}) : read_lists(std::int64_t{});
      }

      std::shared_ptr<arrow::Buffer> read_exactly(std::uint64_t offset, std::size_t bytes) const {
        auto read = checked(file_->ReadAt(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(bytes)));
        if (std::cmp_less(read->size(), bytes)) throw Error("it ends before its last column does");
        return read;
      }

      StoredArray read_place(FilePlace const& place, TypePointer const& type) const {
        auto const& item = place.lists ? type->field(0)->type() : type;
        auto const count = static_cast<std::int64_t>(place.lists ? place.lists->back() : place.rows);
        auto const values = read_exactly(place.offset, count * item->byte_width());
        auto items = arrow::MakeArray(arrow::ArrayData::Make(item, count, {nullptr, values}, 0));
        if (!place.lists) return items;
        return cast_to(std::make_shared<arrow::ListArray>(arrow::list(type->field(0)), place.rows,
                                                          arrow::Buffer::FromVector(*place.lists), items),
                       type);
      }

      std::shared_ptr<arrow::RecordBatch> read_batch(int place, std::vector<int> const& chosen) const {
        auto batch = readers_.use(
            chosen, [&] { return checked(RecordBatchFileReader::Open(file_, ipc_options(chosen))); },
            [&](auto& reader) { return checked(reader.ReadRecordBatch(place)); });
        check(batch->Validate());
        return batch;
      }

      arrow::ArrayVector read_fields(std::size_t chunk, std::vector<int> const& chosen) const override {
        auto const batch = slices_.empty() ? std::nullopt : layout_->find(batch_of(chunk));
        if (!batch || batch->rows == slices_[chunk].rows)
          return validated(read_batch(batch_of(chunk), chosen)->columns());
        auto const& slice = slices_[chunk];
        arrow::ArrayVector arrays;
        for (int const field : chosen) {
          auto const place = place_in(batch->fields[field], slice);
          arrays.push_back(place ? read_place(*place, columns[fields[field]].field->type())
                                 : shared_field(slice.batch, field)->Slice(slice.first, slice.rows));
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
      std::unique_ptr<IpcLayout> layout_;
      std::shared_ptr<FileDescriptor const> descriptor_;  ///< Null unless columns may be left in their place.
      std::vector<Slice> slices_;                         ///< Empty if the chunks are the batches.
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

  std::unique_ptr<ColumnarFile> open_ipc_file(std::shared_ptr<arrow::io::ReadableFile> file) {
    return std::make_unique<IpcFile>(std::move(file));
  }

  std::unique_ptr<ColumnarFile> open_ipc_stream(std::string const& path) { return std::make_unique<IpcStream>(path); }
}  // namespace sluice::io
