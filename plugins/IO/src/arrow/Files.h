#pragma once

#include <arrow/io/type_fwd.h>

#include "plugins/IO/src/arrow/ArrayFile.h"
#include "plugins/IO/src/columnar/ArrowBridge.h"

// The readers and encoders of Arrow's own formats.

namespace sluice::io {
  std::unique_ptr<ColumnarFile> open_parquet(std::shared_ptr<arrow::io::ReadableFile> file);
  std::unique_ptr<ColumnarFile> open_ipc_file(std::shared_ptr<arrow::io::ReadableFile> file);
  std::unique_ptr<ColumnarFile> open_ipc_stream(std::string const& path);
  std::unique_ptr<ColumnarFile> open_in_memory(ArrowArrayStream& stream, bool copies);

  std::unique_ptr<GroupEncoder> write_parquet(std::shared_ptr<arrow::Schema> schema, EncoderTarget const& target);
  std::unique_ptr<GroupEncoder> write_ipc(std::shared_ptr<arrow::Schema> const& schema, EncoderTarget const& target);
}  // namespace sluice::io
