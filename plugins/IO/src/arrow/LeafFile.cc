#include "plugins/IO/src/arrow/LeafFile.h"

#include <arrow/util/key_value_metadata.h>

#include <unordered_set>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::io {
  namespace {
    using FieldPointer = std::shared_ptr<arrow::Field>;

    int count_parts(TypePointer const& type) {
      auto const stored = storage_of(type);
      int parts = stored->num_fields() == 0 ? 1 : 0;
      for (auto const& field : stored->fields()) parts += count_parts(field->type());
      return parts;
    }

    bool is_record(arrow::DataType const& type) { return type.id() == arrow::Type::STRUCT && type.num_fields() > 0; }

    /// A member is null wherever its record is.
    FieldPointer member_field(FieldPointer const& field, std::span<int const> members) {
      auto const& type = *field->type();
      if (members.empty()) return field;
      if (is_list_type(type))
        return field->WithType(with_items(type, member_field(type.field(0), members)))->RemoveMetadata();
      auto const inner = member_field(type.field(members.front()), members.subspan(1));
      return inner->WithName(field->name())->WithNullable(inner->nullable() || field->nullable());
    }

    StoredArray member_array(StoredArray const& array, std::span<int const> members, bool is_pruned) {
      if (members.empty()) return array;
      if (is_list_type(*array->type())) {
        auto const data = array->data()->Copy();
        data->child_data[0] = member_array(arrow::MakeArray(data->child_data[0]), members, is_pruned)->data();
        data->type = with_items(*data->type, arrow::field("item", data->child_data[0]->type));
        return arrow::MakeArray(data);
      }
      if (!is_record(*array->type())) throw Error("a column does not have the type that the schema gives");
      auto const& records = static_cast<arrow::StructArray const&>(*array);
      return member_array(checked(records.GetFlattenedField(is_pruned ? 0 : members.front())), members.subspan(1),
                          is_pruned);
    }

    StoredColumn describe_field(FieldPointer const& field, std::string name) {
      StoredColumn column{
          .name = std::move(name), .counter = record_in(field->metadata(), counter_key), .field = field};
      auto type = storage_of(field->type());
      if (is_list_type(*type)) {
        column.item = type->field(0);
        type = storage_of(column.item->type());
      }
      column.type = column_type(type);
      column.is_list = column.item != nullptr;
      column.is_auxiliary = column.name.starts_with("__index_level_");
      column.unreadable = record_in(field->metadata(), unreadable_key);
      if (arrow::is_nested(type->id()))
        column.unreadable = is_list_type(*type) ? "lists of lists" : "Arrow's type " + type->name();
      return column;
    }

    class FlatFile final : public WholeFieldFile {
     public:
      explicit FlatFile(std::unique_ptr<ArrayFile> file) : file_(std::move(file)) {
        take_schema(*file_->schema);
        format = file_->format;
        tree = file_->tree;
        record = file_->record;
        chunks = file_->borders.size() - 1;
        std::unordered_set<std::string> counters;
        for (auto const& column : columns) counters.insert(column.counter);
        for (auto& column : columns) {
          column.is_auxiliary = counters.contains(column.name);
          auto const dot = column.name.find('.');
          if (dot == 0 || dot == std::string::npos || column.is_whole_record) continue;
          column.record = column.name.substr(0, dot);
          column.member = column.name.substr(dot + 1);
        }
      }

      std::size_t rows_in(std::size_t chunk) const override {
        return file_->borders[chunk + 1] - file_->borders[chunk];
      }

     private:
      arrow::ArrayVector read_fields(std::size_t chunk, std::vector<int> const& chosen) const override {
        for (int const place : chosen) {
          auto const& field = file_->schema->field(place);
          if (auto const what = record_in(field->metadata(), unreadable_key); !what.empty()) {
            throw Error("column {} holds {}, which uproot cannot read; leave it out, as with columns = ['!{}']",
                        excerpt(field->name()), what, field->name());
          }
        }
        return file_->read(chunk, chosen);
      }

      std::unique_ptr<ArrayFile> file_;
    };
  }  // namespace

  std::string record_in(std::shared_ptr<arrow::KeyValueMetadata const> const& metadata, char const* key) {
    return metadata ? metadata->Get(key).ValueOr("") : "";
  }

  void LeafFile::take_schema(arrow::Schema const& schema) {
    metadata = schema.metadata();
    pandas_metadata = record_in(metadata, "pandas");
    std::vector<std::pair<std::size_t, Leaf>> records;
    for (int place = 0, part = 0; place < schema.num_fields(); ++place) {
      auto const& field = schema.field(place);
      Leaf const whole{place, {}, part, count_parts(field->type())};
      fields.push_back(columns.size());
      add_leaves(field, field->type(), whole, "", false);
      if (!leaves_.back().members.empty()) records.emplace_back(fields.size() - 1, whole);
      part += whole.parts;
    }
    for (auto const& [place, whole] : records) {
      auto const& field = schema.field(whole.field);
      fields[place] = columns.size();
      columns.emplace_back(describe_field(field, field->name())).is_whole_record = true;
      leaves_.push_back(whole);
    }
  }

  void LeafFile::add_leaves(FieldPointer const& top, TypePointer const& type, Leaf way, std::string const& path,
                            bool is_in_list) {
    bool const enters_list = !is_in_list && is_list_type(*type) && is_record(*type->field(0)->type());
    auto const& inner = enters_list ? type->field(0)->type() : type;
    if (!is_record(*inner)) {
      auto const name = path.empty() ? top->name() : top->name().empty() ? path : top->name() + "." + path;
      auto& column = columns.emplace_back(describe_field(member_field(top, way.members), name));
      if (!path.empty()) std::tie(column.record, column.member) = std::pair(top->name(), path);
      if (is_in_list && column.counter.empty()) column.counter = "n" + top->name();
      way.parts = count_parts(type);
      return leaves_.push_back(std::move(way));
    }
    way.members.push_back(0);
    for (auto const& member : inner->fields()) {
      add_leaves(top, member->type(), way, path.empty() ? member->name() : path + "." + member->name(),
                 is_in_list || enters_list);
      ++way.members.back();
      way.first_part += count_parts(member->type());
    }
  }

  StoredArray LeafFile::column_in(StoredArray const& field, std::size_t column, bool is_pruned) const {
    auto const array = member_array(field, leaf(column).members, is_pruned);
    return leaf(column).members.empty() ? array : cast_to(array, columns[column].field->type());
  }

  Chunk LeafFile::read(std::size_t chunk, std::span<std::size_t const> wanted) const {
    Chunk result;
    for (auto const& array : carry(chunk, wanted)) {
      auto const& column = columns[wanted[result.columns.size()]];
      auto const& cells = result.columns.emplace_back(cells_of(array));
      if (cells.type != column.type || cells.offsets.empty() == column.is_list)
        throw Error("column {} does not have the type that the schema gives", excerpt(column.name));
      result.rows = array->length();
    }
    return result;
  }

  std::vector<StoredArray> WholeFieldFile::carry(std::size_t chunk, std::span<std::size_t const> wanted) const {
    std::vector<int> chosen;
    for (auto const column : wanted) chosen.push_back(leaf(column).field);
    std::ranges::sort(chosen);
    chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
    auto const read = read_fields(chunk, chosen);
    std::vector<StoredArray> arrays;
    for (auto const column : wanted)
      arrays.push_back(
          column_in(read[std::ranges::lower_bound(chosen, leaf(column).field) - chosen.begin()], column, false));
    return arrays;
  }

  std::unique_ptr<ColumnarFile> as_columns(std::unique_ptr<ArrayFile> file) {
    return std::make_unique<FlatFile>(std::move(file));
  }
}  // namespace sluice::io
