#include <arrow/array/array_dict.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <map>

#include "plugins/IO/src/arrow/Arrays.h"
#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/SinkStream.h"

namespace sluice::io {
  namespace {
    /// Nothing is compressed, so all the work is in the ordered step's writes.
    class IpcEncoder final : public GroupEncoder {
     public:
      /// Other libraries show the schema's metadata, which comes first. What only the end can tell is in the footer's.
      IpcEncoder(std::shared_ptr<arrow::Schema> const& schema, EncoderTarget const& target)
          : stream_(std::make_shared<SinkStream>(target.sink)) {
        auto const metadata =
            schema->metadata() ? schema->metadata()->Copy() : std::make_shared<arrow::KeyValueMetadata>();
        if (!target.provenance.empty()) check(metadata->Set(record_key, target.provenance));
        auto options = arrow::ipc::IpcWriteOptions::Defaults();
        options.emit_dictionary_deltas = true;
        writer_ = checked(arrow::ipc::MakeFileWriter(stream_, schema->WithMetadata(metadata), options, footer_));
      }

      std::function<void()> encode(std::shared_ptr<arrow::RecordBatch> group) override {
        return [this, group = std::move(group)] {
          arrow::ArrayDataVector columns;
          int dictionaries = 0;
          for (auto const& column : group->column_data())
            columns.push_back(with_grown_dictionaries(column, dictionaries));
          stream_->check_result(
              writer_->WriteRecordBatch(*arrow::RecordBatch::Make(group->schema(), group->num_rows(), columns)));
        };
      }

      void finish(std::string const& record) override {
        if (!record.empty()) footer_->Append(record_key, record);
        stream_->check_result(writer_->Close());
      }

     private:
      /// A file can add to a dictionary, but not replace it. `seen` counts those of the group.
      std::shared_ptr<arrow::ArrayData> with_grown_dictionaries(std::shared_ptr<arrow::ArrayData> const& data,
                                                                int& seen) {
        if (data->type->id() != arrow::Type::DICTIONARY) {
          auto copy = data->Copy();
          for (auto& child : copy->child_data) child = with_grown_dictionaries(child, seen);
          return copy;
        }
        arrow::DictionaryArray const coded(data);
        auto& known = dictionaries_.try_emplace(seen++, coded.dictionary()).first->second;
        if (known->Equals(*coded.dictionary(), arrow::EqualOptions().nans_equal(true))) return data;
        auto const unifier = checked(arrow::DictionaryUnifier::Make(known->type()));
        std::shared_ptr<arrow::Buffer> places;
        check(unifier->Unify(*known));
        check(unifier->Unify(*coded.dictionary(), &places));
        check(unifier->GetResultWithIndexType(coded.dict_type()->index_type(), &known));
        auto grown = checked(coded.Transpose(data->type, known, places->data_as<std::int32_t>()))->data();
        require_same_order(*data, *grown);
        return grown;
      }

      std::shared_ptr<SinkStream> stream_;
      std::shared_ptr<arrow::KeyValueMetadata> footer_ = std::make_shared<arrow::KeyValueMetadata>();
      std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
      std::map<int, StoredArray> dictionaries_;
    };
  }  // namespace

  std::unique_ptr<GroupEncoder> write_ipc(std::shared_ptr<arrow::Schema> const& schema, EncoderTarget const& target) {
    return std::make_unique<IpcEncoder>(schema, target);
  }
}  // namespace sluice::io
