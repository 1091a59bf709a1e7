#include "plugins/IO/src/root/RootOutput.h"

#include <arrow/array/array_nested.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "plugins/IO/src/arrow/Checked.h"

namespace sluice::io::root {
  namespace {
    std::shared_ptr<arrow::DataType> plain_root_type(std::shared_ptr<arrow::DataType> const& type,
                                                     std::string const& column) {
      using arrow::Type;
      auto const inner = [&](std::shared_ptr<arrow::Field> const& field) {
        return field->WithType(plain_root_type(field->type(), column))->WithNullable(true);
      };
      auto const id = type->id();
      if (arrow::is_integer(id) || id == Type::BOOL || id == Type::FLOAT || id == Type::DOUBLE) return type;
      if (arrow::is_string(id) || id == Type::STRING_VIEW) return arrow::large_utf8();
      if (arrow::is_base_binary_like(id) || id == Type::BINARY_VIEW) return arrow::large_binary();
      if (id == Type::LIST || id == Type::LARGE_LIST) return arrow::large_list(inner(type->field(0)));
      if (id == Type::DICTIONARY) {
        return plain_root_type(static_cast<arrow::DictionaryType const&>(*type).value_type(), column);
      }
      if (id == Type::FIXED_SIZE_LIST) {
        auto const size = static_cast<arrow::FixedSizeListType const&>(*type).list_size();
        if (size > 0) return arrow::fixed_size_list(inner(type->field(0)), size);
      }
      if (id == Type::STRUCT && type->num_fields() > 0) {
        arrow::FieldVector members;
        std::ranges::transform(type->fields(), std::back_inserter(members), inner);
        return arrow::struct_(members);
      }
      throw Error("column '{}' holds the type {}, which ROOT lacks; leave the column out, or write Parquet or Arrow",
                  column, type->ToString());
    }

    void refuse_nulls_in_root(arrow::Array const& array, std::string const& name) {
      if (array.null_count() > 0) {
        throw Error(
            "column '{}' has a null, which is not written to ROOT; leave the column out, or write Parquet or Arrow",
            name);
      }
      if (array.type_id() == arrow::Type::STRUCT) {
        for (int i = 0; i < array.num_fields(); ++i) {
          refuse_nulls_in_root(*static_cast<arrow::StructArray const&>(array).field(i),
                               name + "." + array.type()->field(i)->name());
        }
      } else if (array.num_fields() > 0) {
        refuse_nulls_in_root(*items_of(array), name);
      }
    }
  }  // namespace

  std::string stored_name(std::string name) {
    // ROOT reads a meaning into brackets, slashes, colons and dots.
    auto const is_allowed = [](char each) {
      return each == '.' || each == '_' || (each >= '0' && each <= '9') || (each >= 'a' && each <= 'z') ||
             (each >= 'A' && each <= 'Z');
    };
    if (name.empty() || !std::ranges::all_of(name, is_allowed)) {
      throw Error("column '{}' needs a name of letters, digits and _ in a ROOT file; rename it", name);
    }
    std::ranges::replace(name, '.', '_');
    return name;
  }

  std::shared_ptr<arrow::Schema> plain_schema(arrow::Schema const& schema) {
    arrow::FieldVector fields;
    for (auto const& field : schema.fields()) {
      fields.push_back(field->WithType(plain_root_type(field->type(), field->name())));
    }
    return arrow::schema(std::move(fields));
  }

  arrow::ArrayVector plain_columns(arrow::RecordBatch const& group, arrow::Schema const& plain) {
    auto columns = group.columns();
    for (int i = 0; auto& column : columns) {
      auto const& field = *plain.field(i++);
      if (!column->type()->Equals(field.type())) column = checked(arrow::compute::Cast(*column, field.type()));
      refuse_nulls_in_root(*column, field.name());
    }
    return columns;
  }

  std::shared_ptr<arrow::Array> items_of(arrow::Array const& lists) {
    auto const slice = [](auto const& each) {
      if (each.length() == 0) return each.values()->Slice(0, 0);
      return each.values()->Slice(each.value_offset(0), each.value_offset(each.length()) - each.value_offset(0));
    };
    return lists.type_id() == arrow::Type::LARGE_LIST ? slice(static_cast<arrow::LargeListArray const&>(lists))
                                                      : slice(static_cast<arrow::FixedSizeListArray const&>(lists));
  }
}  // namespace sluice::io::root
