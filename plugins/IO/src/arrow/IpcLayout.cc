#include "plugins/IO/src/arrow/IpcLayout.h"

#include <arrow/array/data.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/arrow/MemoryPool.h"

// From a mapped file, Arrow makes arrays that point into the mapping, and touches only the batch's header. It would
// copy them if it were asked for only some of the fields.

namespace sluice::io {
  namespace {
    /// Arrow's own mapped file would have the system read ahead all that is asked of it.
    struct Mapping final : arrow::Buffer {
      Mapping(void* start, std::int64_t bytes) : Buffer(static_cast<std::uint8_t*>(start), bytes) {}
      ~Mapping() override { ::munmap(const_cast<std::uint8_t*>(data_), size_); }
    };
  }  // namespace

  IpcLayout::IpcLayout(std::shared_ptr<arrow::io::ReadableFile> file) : file_(std::move(file)) {
    auto const size = checked(file_->GetSize());
    void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_->file_descriptor(), 0);
    if (start == MAP_FAILED) return;
    ::madvise(start, size, MADV_RANDOM);
    whole_ = std::make_shared<Mapping>(start, size);
  }

  std::optional<IpcLayout::Batch> IpcLayout::find(int batch) const {
    if (!whole_) return std::nullopt;
    // Touching a page beyond the file's end would kill the process.
    if (struct stat now{}; ::fstat(file_->file_descriptor(), &now) != 0 || now.st_size < whole_->size())
      throw Error("it has been cut short during the job");
    auto const open = [&] {
      auto options = arrow::ipc::IpcReadOptions::Defaults();
      options.memory_pool = refusing_pool();
      options.use_threads = false;
      return checked(
          arrow::ipc::RecordBatchFileReader::Open(std::make_shared<arrow::io::BufferReader>(whole_), options));
    };
    auto const read = readers_.use({}, open, [&](auto& reader) { return reader.ReadRecordBatch(batch); });
    if (!read.ok()) return std::nullopt;
    Batch found{(*read)->num_rows(), {}};
    for (auto const& data : (*read)->column_data())
      found.fields.push_back(data->length == found.rows ? place_of(*data) : Field());
    // The pages around each header would otherwise add up.
    constexpr std::uint64_t headers_kept_mapped = 64;
    if (++found_ % headers_kept_mapped == 0)
      ::madvise(const_cast<std::uint8_t*>(whole_->data()), whole_->size(), MADV_DONTNEED);
    return found;
  }

  IpcLayout::Field IpcLayout::place_of(arrow::ArrayData const& data) const {
    auto const start_of = [&](std::int64_t count, std::int64_t width) -> std::uint64_t {
      auto const& buffer = *data.buffers[1];
      auto const start = buffer.address() - whole_->address();
      return std::cmp_less(start, whole_->size()) && count <= buffer.size() / width ? start : 0;
    };
    auto const type = data.type->id();
    if (data.null_count != 0 || data.length <= 0 || data.length == INT64_MAX) return {};
    if (arrow::is_integer(type) || type == arrow::Type::FLOAT || type == arrow::Type::DOUBLE)
      return {start_of(data.length, data.type->byte_width()), data.length,
              static_cast<std::size_t>(data.type->byte_width())};
    if (type != arrow::Type::LIST && type != arrow::Type::LARGE_LIST) return {};
    auto lists = place_of(*data.child_data.front());
    if (lists.offsets != 0) return {};
    lists.offset_bytes = type == arrow::Type::LIST ? sizeof(std::int32_t) : sizeof(std::int64_t);
    lists.offsets = start_of(data.length + 1, static_cast<std::int64_t>(lists.offset_bytes));
    return lists.offsets != 0 ? lists : Field();
  }
}  // namespace sluice::io
