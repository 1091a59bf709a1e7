#include <arrow/buffer_builder.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include "plugins/IO/src/arrow/Arrays.h"
#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/MemoryPool.h"
#include "plugins/IO/src/arrow/SinkStream.h"

namespace sluice::io {
  namespace {
    constexpr std::string_view parquet_magic = "PAR1";

    /// Each row group is encoded as a file of its own, in memory. Pages do not say where they lie, so the ordered step
    /// only appends them, and moves the offsets in their description.
    class ParquetEncoder final : public GroupEncoder {
     public:
      ParquetEncoder(std::shared_ptr<arrow::Schema> schema, std::function<void(std::string_view)> sink)
          : schema_(std::move(schema)), sink_(std::move(sink)) {
        parquet::WriterProperties::Builder properties;
        properties.memory_pool(memory_pool());
        properties.compression(parquet::Compression::SNAPPY)->enable_page_checksum()->disable_write_page_index();
        properties.set_size_statistics_level(parquet::SizeStatisticsLevel::None)->write_batch_size(4096);
        properties_ = properties.build();
        empty_ = encode_file(nullptr, true).description;
        // Measured numbers seldom repeat, and looking each up would take most of the time.
        for (int place = 0; place < empty_->num_columns(); ++place) {
          auto const& column = *empty_->schema()->Column(place);
          if (column.physical_type() == parquet::Type::BOOLEAN)
            properties.encoding(column.path(), parquet::Encoding::PLAIN);
          if (column.physical_type() == parquet::Type::FLOAT || column.physical_type() == parquet::Type::DOUBLE)
            properties.disable_dictionary(column.path());
        }
        properties_ = properties.build();
        footer_ = parquet::FileMetaDataBuilder::Make(empty_->schema(), properties_);
        put(parquet_magic);
      }

      std::function<void()> encode(std::shared_ptr<arrow::RecordBatch> group) override {
        return [this, file = encode_file(group.get(), false), schema = group->schema()] {
          append(file);
          // Indices that a group has had to widen are no part of the pages, so the footer can still follow.
          for (int place = 0; place < schema->num_fields(); ++place) {
            auto const& field = schema->field(place);
            if (field->type()->Equals(*schema_->field(place)->type())) continue;
            schema_ = checked(schema_->SetField(place, field->WithType(with_wide_indices(field->type()))));
          }
        };
      }

      void finish(std::string const& record) override {
        auto const metadata = encode_file(nullptr, true).description->key_value_metadata()->Copy();
        if (!record.empty()) check(metadata->Set(record_key, record));
        auto const bytes = checked(arrow::io::BufferOutputStream::Create());
        parquet::WriteFileMetaData(*footer_->Finish(metadata), bytes.get());
        put(std::string_view(*checked(bytes->Finish())));
      }

     private:
      struct File {
        std::shared_ptr<arrow::BufferBuilder> bytes;
        std::shared_ptr<parquet::FileMetaData> description;
      };

      File encode_file(arrow::RecordBatch const* group, bool stores_schema) const {
        // Arrow's own stream would end by zeroing all the room that is left.
        auto const bytes = std::make_shared<arrow::BufferBuilder>(memory_pool());
        if (group) check(bytes->Reserve(arrow::util::TotalBufferSize(*group)));
        auto const stream = std::make_shared<SinkStream>(
            [&](std::string_view more) { check(bytes->Append(more.data(), std::ssize(more))); });
        parquet::ArrowWriterProperties::Builder arrow_properties;
        if (stores_schema) arrow_properties.store_schema();
        auto const writer = checked(parquet::arrow::FileWriter::Open(group ? *group->schema() : *schema_, memory_pool(),
                                                                     stream, properties_, arrow_properties.build()));
        if (group) {
          check(writer->NewRowGroup());
          for (auto const& column : group->columns()) check(writer->WriteColumnChunk(*column));
        }
        check(writer->Close());
        return {bytes, writer->metadata()};
      }

      void append(File const& file) {
        auto const group = file.description->RowGroup(0);
        auto const shift = position_ - std::ssize(parquet_magic);
        auto* const described = footer_->AppendRowGroup();
        described->set_num_rows(group->num_rows());
        std::int64_t size = 0;
        for (int place = 0; place < group->num_columns(); ++place) {
          auto const column = group->ColumnChunk(place);
          describe_moved(*column, shift, *described->NextColumnChunk());
          size += column->total_compressed_size();
        }
        described->Finish(group->total_byte_size());
        put({file.bytes->data_as<char>() + parquet_magic.size(), static_cast<std::size_t>(size)});
      }

      static void describe_moved(parquet::ColumnChunkMetaData const& column, std::int64_t shift,
                                 parquet::ColumnChunkMetaDataBuilder& moved) {
        std::map<parquet::Encoding::type, std::int32_t> dictionary_pages;
        std::map<parquet::Encoding::type, std::int32_t> data_pages;
        for (auto const& [kind, encoding, count] : column.encoding_stats())
          (kind == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[encoding] = count;
        if (auto const statistics = column.encoded_statistics()) moved.SetStatistics(*statistics);
        bool const has_dictionary = column.has_dictionary_page();
        moved.Finish(column.num_values(), has_dictionary ? column.dictionary_page_offset() + shift : 0, -1,
                     column.data_page_offset() + shift, column.total_compressed_size(),
                     column.total_uncompressed_size(), has_dictionary,
                     has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages, data_pages);
      }

      void put(std::string_view bytes) {
        sink_(bytes);
        position_ += std::ssize(bytes);
      }

      std::shared_ptr<arrow::Schema> schema_;
      std::function<void(std::string_view)> sink_;
      std::shared_ptr<parquet::WriterProperties> properties_;
      std::shared_ptr<parquet::FileMetaData> empty_;  ///< Of a file without rows, whose schema the footer uses.
      std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
      std::int64_t position_ = 0;
    };
  }  // namespace

  std::unique_ptr<GroupEncoder> write_parquet(std::shared_ptr<arrow::Schema> schema, EncoderTarget const& target) {
    return std::make_unique<ParquetEncoder>(std::move(schema), target.sink);
  }
}  // namespace sluice::io
