#include <arrow/extension_type.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <deque>

#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/GrowingDictionary.h"
#include "plugins/IO/src/arrow/SinkStream.h"

namespace sluice::io {
  namespace {
    /// Nothing is compressed, so all the work is in the ordered step's writes. Each dictionary stands once, after the
    /// last group: a file cannot replace one, and not all readers can add to one.
    class IpcEncoder final : public GroupEncoder {
     public:
      /// Other libraries show the schema's metadata, which comes first. What only the end can tell is in the footer's.
      IpcEncoder(std::shared_ptr<arrow::Schema> const& schema, EncoderTarget const& target)
          : stream_(target.sink), mapper_(*schema) {
        auto const metadata =
            schema->metadata() ? schema->metadata()->Copy() : std::make_shared<arrow::KeyValueMetadata>();
        if (!target.provenance.empty()) check(metadata->Set(record_key, target.provenance));
        auto const stored = schema->WithMetadata(metadata);
        writer_ = checked(arrow::ipc::internal::MakePayloadFileWriter(&stream_, stored, options_, footer_));
        stream_.check_result(writer_->Start());
        write([&](auto* payload) { return arrow::ipc::GetSchemaPayload(*stored, options_, mapper_, payload); });
      }

      std::function<void()> encode(std::shared_ptr<arrow::RecordBatch> group) override {
        // Otherwise the file would show which batches have lost an event to a filter.
        auto columns = group->columns();
        std::ranges::transform(columns, columns.begin(), with_blank_nulls);
        return [this, group = arrow::RecordBatch::Make(group->schema(), group->num_rows(), std::move(columns))] {
          last_ =
              with_each_dictionary(*group, [](auto& dictionary, auto const& data) { return dictionary.recode(data); });
          write([&](auto* payload) { return arrow::ipc::GetRecordBatchPayload(*last_, options_, payload); });
        };
      }

      void finish(std::string const& record) override {
        if (last_) write_dictionaries();
        if (!record.empty()) footer_->Append(record_key, record);
        stream_.check_result(writer_->Close());
      }

     private:
      using Data = std::shared_ptr<arrow::ArrayData>;
      using Change = std::function<Data(GrowingDictionary&, Data const&)>;

      template <class Fill>
      void write(Fill fill) {
        arrow::ipc::IpcPayload payload;
        check(fill(&payload));
        stream_.check_result(writer_->WritePayload(payload));
      }

      void write_dictionaries() {
        auto const whole = with_each_dictionary(*last_, [](GrowingDictionary& dictionary, Data const& data) {
          auto copy = data->Copy();
          copy->dictionary = dictionary.finish()->data();
          return copy;
        });
        for (auto const& entry : checked(arrow::ipc::CollectDictionaries(*whole, mapper_)))
          write([&](auto* payload) { return GetDictionaryPayload(entry.first, entry.second, options_, payload); });
      }

      std::shared_ptr<arrow::RecordBatch> with_each_dictionary(arrow::RecordBatch const& group, Change const& change) {
        auto columns = group.column_data();
        std::size_t seen = 0;
        for (int place = 0; auto& column : columns)
          column = in_column(group.column_name(place++), [&] { return changed(column, change, seen); });
        return arrow::RecordBatch::Make(group.schema(), group.num_rows(), std::move(columns));
      }

      Data changed(Data const& data, Change const& change, std::size_t& seen) {
        auto copy = data->Copy();
        if (data->type->storage_id() == arrow::Type::DICTIONARY) {
          if (seen == dictionaries_.size()) dictionaries_.emplace_back();
          while (copy->type->id() == arrow::Type::EXTENSION)
            copy->type = static_cast<arrow::ExtensionType const&>(*copy->type).storage_type();
          copy = change(dictionaries_[seen++], copy);
          copy->type = data->type;
        }
        for (auto& child : copy->child_data) child = changed(child, change, seen);
        return copy;
      }

      SinkStream stream_;
      arrow::ipc::DictionaryFieldMapper mapper_;
      arrow::ipc::IpcWriteOptions options_ = arrow::ipc::IpcWriteOptions::Defaults();
      std::shared_ptr<arrow::KeyValueMetadata> footer_ = std::make_shared<arrow::KeyValueMetadata>();
      std::unique_ptr<arrow::ipc::internal::IpcPayloadWriter> writer_;
      std::deque<GrowingDictionary> dictionaries_;
      std::shared_ptr<arrow::RecordBatch> last_;
    };
  }  // namespace

  std::unique_ptr<GroupEncoder> write_ipc(std::shared_ptr<arrow::Schema> const& schema, EncoderTarget const& target) {
    return std::make_unique<IpcEncoder>(schema, target);
  }
}  // namespace sluice::io
