#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/root/RootOutput.h"
#include "plugins/IO/src/root/Uproot.h"

namespace sluice::io::root {
  namespace {
    arrow::FieldVector with_stored_names(arrow::FieldVector fields) {
      std::map<std::string, std::string> originals;
      for (auto& field : fields) {
        auto const name = stored_name(field->name());
        if (auto const [other, is_new] = originals.emplace(name, field->name()); !is_new) {
          throw Error("columns '{}' and '{}' would both be the field '{}'; rename one", other->second, field->name(),
                      name);
        }
        auto type = field->type();
        if (type->id() == arrow::Type::STRUCT) {
          type = arrow::struct_(with_stored_names(type->fields()));
        } else if (type->num_fields() > 0) {
          auto const item = with_stored_names({type->field(0)->WithName("item")})[0];
          type = type->id() == arrow::Type::LARGE_LIST
                     ? arrow::large_list(item)
                     : arrow::fixed_size_list(item, static_cast<arrow::FixedSizeListType const&>(*type).list_size());
        }
        field = arrow::field(name, type);
      }
      return fields;
    }

    /// uproot writes each group as a cluster. Its answer is awaited only at the next step, so that the job goes on.
    class NTupleEncoder final : public GroupEncoder {
     public:
      NTupleEncoder(arrow::Schema const& schema, int file, std::string const& tree)
          : schema_(plain_schema(schema)), uproot_(file) {
        auto const stored = checked(arrow::ipc::SerializeSchema(arrow::Schema(with_stored_names(schema_->fields()))));
        uproot_.send({{"do", "create ntuple"}, {"tree", tree}}, {stored});
      }

      std::function<void()> encode(std::shared_ptr<arrow::RecordBatch> group) override {
        auto options = arrow::ipc::IpcWriteOptions::Defaults();
        options.allow_64bit = true;
        auto const plain = arrow::RecordBatch::Make(schema_, group->num_rows(), plain_columns(*group, *schema_));
        return [this, message = checked(arrow::ipc::SerializeRecordBatch(*plain, options))] {
          uproot_.receive();
          uproot_.send({{"do", "extend ntuple"}}, {message});
        };
      }

      void finish(std::string const& record) override {
        uproot_.receive();
        uproot_.send({{"do", "finish"}, {"record", record}});
        uproot_.receive();
      }

     private:
      std::shared_ptr<arrow::Schema> schema_;
      Uproot uproot_;
    };
  }  // namespace

  std::unique_ptr<GroupEncoder> write_ntuple(arrow::Schema const& schema, int file, std::string const& tree) {
    return std::make_unique<NTupleEncoder>(schema, file, tree);
  }
}  // namespace sluice::io::root
