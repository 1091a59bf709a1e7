#include "plugins/IO/src/arrow/GroupShaper.h"

#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include <cmath>
#include <map>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "plugins/IO/src/arrow/ArrayCells.h"
#include "plugins/IO/src/arrow/ArrayFile.h"
#include "plugins/IO/src/arrow/GrowingDictionary.h"

namespace sluice::io {
  namespace {
    /// One value of the column, or one item of its lists.
    std::shared_ptr<arrow::Field> value_field(StoredColumn const& column, std::string const& name) {
      auto const& stored = column.is_list ? column.item : column.field;
      return stored ? stored->WithName(name) : arrow::field(name, arrow_type(column.type), column.is_implied);
    }

    std::shared_ptr<arrow::Field> event_field(StoredColumn const& column) {
      if (!column.is_list) return value_field(column, column.name);
      return column.field ? column.field->WithName(column.name)
                          : arrow::field(column.name, arrow::list(value_field(column, "item")), false);
    }

    /// A CPU and a GPU make NaNs with different bits.
    void give_nans_one_form(arrow::ArrayData& data) {
      auto const mend = [&]<class T>(T) {
        auto* const values = data.GetMutableValues<T>(1);
        for (std::int64_t i = 0; i < data.length; ++i)
          values[i] = std::isnan(values[i]) ? std::numeric_limits<T>::quiet_NaN() : values[i];
      };
      if (data.type->id() == arrow::Type::LIST) give_nans_one_form(*data.child_data[0]);
      if (data.type->id() == arrow::Type::FLOAT) mend(float{});
      if (data.type->id() == arrow::Type::DOUBLE) mend(double{});
    }

    StoredArray without_offset(StoredArray const& array) {
      return array->offset() == 0 ? array : checked(arrow::Concatenate({array}));
    }
  }  // namespace

  GroupShaper::GroupShaper(TableShape shape, Format format) : shape_(std::move(shape)), format_(format) {
    bool const names_counters = format == Format::root;
    auto const& columns = shape_.columns;
    std::map<std::string, std::size_t> records;
    for (std::size_t place = 0; place < columns.size(); ++place) {
      bool const is_record = !shape_.as_rows && !columns[place].record.empty();
      auto const part =
          is_record ? records.try_emplace(columns[place].record, parts_.size()).first->second : parts_.size();
      if (part == parts_.size()) parts_.push_back({{}, is_record});
      parts_[part].columns.push_back(place);
    }
    arrow::FieldVector fields;
    for (auto const& [places, is_record] : parts_) {
      auto const& first = columns[places.front()];
      // Otherwise the members of a record are lists of their own, if any.
      bool const has_lists = std::ranges::all_of(places, [&](std::size_t place) {
        return columns[place].is_list && !first.counter.empty() && columns[place].counter == first.counter;
      });
      auto field = shape_.as_rows ? value_field(first, first.name) : event_field(first);
      if (is_record) {
        arrow::FieldVector members;
        for (auto const place : places) {
          auto const& member = columns[place];
          members.push_back(has_lists ? value_field(member, member.member)
                                      : event_field(member)->WithName(member.member));
        }
        auto const record = arrow::field(has_lists ? "item" : first.record, arrow::struct_(members), false);
        field = has_lists ? arrow::field(first.record, arrow::list(record), field->nullable()) : record;
      }
      if (has_lists && !shape_.as_rows && names_counters) {
        field = field->WithMetadata(arrow::key_value_metadata({counter_key}, {first.counter}));
      } else if (field->HasMetadata() && field->metadata()->Contains(counter_key)) {
        field = field->RemoveMetadata();
      }
      // ROOT has only the values, and each input may bring values of its own.
      if (names_counters || shape_.joins_inputs) field = field->WithType(with_wide_indices(field->type()));
      if (format == Format::parquet) field = field->WithType(without_coded_views(field->type()));
      fields.push_back(std::move(field));
    }
    std::shared_ptr<arrow::KeyValueMetadata> metadata;
    if (shape_.metadata) {
      metadata = shape_.metadata->Copy();
      if (metadata->Contains(record_key)) check(metadata->Delete(record_key));
    }
    schema_ = arrow::schema(std::move(fields), metadata);
  }

  StoredArray GroupShaper::record_of(Part const& part, arrow::ArrayVector const& arrays,
                                     TypePointer const& type) const {
    bool const has_lists = is_list_type(*type);
    auto const& record = has_lists ? type->field(0)->type() : type;
    std::vector<Index> offsets;
    arrow::ArrayVector members;
    for (auto const place : part.columns) {
      auto split = has_lists ? split_lists(arrays[place]) : Lists{{}, arrays[place]};
      if (!members.empty() && split.offsets != offsets) {
        throw Error("column {} has other lengths than the rest of its record", excerpt(shape_.columns[place].name));
      }
      offsets = std::move(split.offsets);
      members.push_back(cast_to(without_offset(split.items), record->field(static_cast<int>(members.size()))->type()));
    }
    auto records = std::make_shared<arrow::StructArray>(record, members.front()->length(), members);
    if (!has_lists) return records;
    auto const& first = *arrays[part.columns.front()];
    return std::make_shared<arrow::ListArray>(type, first.length(), arrow::Buffer::FromVector(std::move(offsets)),
                                              records, first.null_bitmap(), first.null_count());
  }

  std::shared_ptr<arrow::RecordBatch> GroupShaper::shape(arrow::ArrayVector arrays) const {
    auto const& columns = shape_.columns;
    std::vector<Index> offsets;
    for (std::size_t place = 0; place < columns.size(); ++place) {
      if (!columns[place].field && !columns[place].item) give_nans_one_form(*arrays[place]->data());
      if (!shape_.as_rows || !columns[place].is_list) continue;
      auto split = split_lists(arrays[place]);
      offsets = std::move(split.offsets);
      arrays[place] = without_offset(split.items);
    }
    arrow::ArrayVector shaped;
    for (auto const& part : parts_) {
      auto const& type = schema_->field(static_cast<int>(shaped.size()))->type();
      auto const first = part.columns.front();
      bool const is_repeated = !offsets.empty() && !columns[first].is_list;
      if (part.is_record) {
        shaped.push_back(record_of(part, arrays, type));
        continue;
      }
      shaped.push_back(in_column(columns[first].name, [&] {
        return as_stored(is_repeated ? repeat_along(arrays[first], offsets) : arrays[first], type);
      }));
    }
    auto fields = schema_->fields();
    std::ranges::transform(fields, shaped, fields.begin(),
                           [](auto const& field, auto const& array) { return field->WithType(array->type()); });
    auto const rows = shaped.front()->length();
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields), schema_->metadata()), rows, std::move(shaped));
  }

  StoredArray GroupShaper::as_stored(StoredArray const& array, TypePointer const& type) const {
    auto const wide_type = with_wide_indices(type);
    auto wide = cast_to(array, wide_type);
    try {
      return cast_to(wide, type);
    } catch (Error const&) {
      if (format_ != Format::parquet) refuse_indices(*type);
      return wide;
    }
  }
}  // namespace sluice::io
