#pragma once

#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>

#include <atomic>
#include <optional>
#include <vector>

#include "plugins/IO/src/arrow/ReaderPool.h"

namespace sluice::io {
  /// Finds where the numbers of an Arrow IPC file lie, without reading them. Any thread may use it.
  class IpcLayout {
   public:
    /// Of a field of numbers, or of lists of them, without a null. All are 0 for another.
    struct Field {
      std::uint64_t values = 0;
      std::int64_t value_count = 0;
      std::size_t value_bytes = 0;
      std::uint64_t offsets = 0;
      std::size_t offset_bytes = 0;
    };

    struct Batch {
      std::int64_t rows = 0;
      std::vector<Field> fields;
    };

    explicit IpcLayout(std::shared_ptr<arrow::io::ReadableFile> file);

    /// Nothing if the batch has to be decoded, as a compressed one has.
    std::optional<Batch> find(int batch) const;

   private:
    Field place_of(arrow::ArrayData const& data) const;

    std::shared_ptr<arrow::io::ReadableFile> file_;
    std::shared_ptr<arrow::Buffer> whole_;  ///< Null if the file cannot be mapped.
    mutable ReaderPool<arrow::ipc::RecordBatchFileReader> readers_;
    mutable std::atomic<std::uint64_t> found_ = 0;
  };
}  // namespace sluice::io
