#include "plugins/IO/src/arrow/Arrays.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/float16.h>
#include <arrow/util/utf8.h>

#include <algorithm>
#include <deque>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::io {
  namespace {
    using arrow::Type;
    using ArrayPointer = std::shared_ptr<arrow::Array>;

    /// In the order of `ColumnType`.
    auto const& plain_types() {
      static std::array const types{arrow::boolean(), arrow::int8(),    arrow::int16(),   arrow::int32(),
                                    arrow::int64(),   arrow::uint8(),   arrow::uint16(),  arrow::uint32(),
                                    arrow::uint64(),  arrow::float32(), arrow::float64(), arrow::large_utf8()};
      return types;
    }

    /// Dates, decimals and the like pass through as text.
    ColumnType column_type(arrow::DataType const& type) {
      if (type.id() == Type::DICTIONARY)
        return column_type(*static_cast<arrow::DictionaryType const&>(type).value_type());
      if (type.id() == Type::HALF_FLOAT) return ColumnType::float32;
      if (type.id() == Type::NA) return ColumnType::float64;
      auto const found = std::ranges::find(plain_types(), type.id(), &arrow::DataType::id);
      return found == plain_types().end() ? ColumnType::text : static_cast<ColumnType>(found - plain_types().begin());
    }

    bool is_plain_list(Type::type id) {
      return id == Type::LIST || id == Type::LARGE_LIST || id == Type::FIXED_SIZE_LIST;
    }

    void add_leaves(arrow::DataType const& type, Leaf leaf, std::vector<Leaf>& leaves) {
      auto& column = leaf.column;
      if (type.id() == Type::EXTENSION) {
        return add_leaves(*static_cast<arrow::ExtensionType const&>(type).storage_type(), leaf, leaves);
      }
      if (is_plain_list(type.id())) {
        if (std::exchange(column.is_list, true)) column.unreadable = "lists of lists";
        return add_leaves(*type.field(0)->type(), leaf, leaves);
      }
      if (type.num_fields() == 0) {
        column.type = column_type(type);
        return leaves.push_back(std::move(leaf));
      }
      if (type.id() != Type::STRUCT) column.unreadable = "Arrow's type " + type.name();
      for (int member = 0; member < type.num_fields(); ++member) {
        auto inner = leaf;
        inner.members.push_back(member);
        inner.column.name += (column.name.empty() ? "" : ".") + type.field(member)->name();
        add_leaves(*type.field(member)->type(), inner, leaves);
      }
    }

    struct Storage {
      ArrayPointer array;
      std::vector<std::int64_t> offsets;
      std::shared_ptr<void> made;
      std::deque<std::string> texts;
    };

    template <class T, class Make>
    void const* make_cells(Storage& storage, std::int64_t count, Make make) {
      auto const cells = std::make_shared_for_overwrite<T[]>(count);
      for (std::int64_t i = 0; i < count; ++i) cells[i] = make(i);
      storage.made = cells;
      return cells.get();
    }

    template <class Texts>
    void const* text_cells(arrow::Array const& array, Storage& storage) {
      return make_cells<std::string_view>(storage, array.length(), [&](std::int64_t i) {
        return array.IsNull(i) ? "" : static_cast<Texts const&>(array).GetView(i);
      });
    }

    void const* values_of(arrow::Array const& array, ColumnType type, Storage& storage);

    void const* looked_up(arrow::DictionaryArray const& array, ColumnType type, Storage& storage) {
      auto const* const entries = values_of(*array.dictionary(), type, storage);
      auto const held = storage.made;
      return visit_type(type, [&]<class T>(std::type_identity<T>) {
        return make_cells<T>(storage, array.length(), [&](std::int64_t i) {
          return array.IsNull(i) ? T() : static_cast<T const*>(entries)[array.GetValueIndex(i)];
        });
      });
    }

    void const* values_of(arrow::Array const& array, ColumnType type, Storage& storage) {
      auto const count = array.length();
      switch (array.type_id()) {
        case Type::DICTIONARY:
          return looked_up(static_cast<arrow::DictionaryArray const&>(array), type, storage);
        case Type::NA:
          return make_cells<double>(storage, count, [](std::int64_t) { return 0.0; });
        case Type::BOOL:
          return make_cells<bool>(storage, count,
                                  [&](auto i) { return static_cast<arrow::BooleanArray const&>(array).Value(i); });
        case Type::HALF_FLOAT:
          return make_cells<float>(storage, count, [&](auto i) {
            return arrow::util::Float16::FromBits(array.data()->GetValues<std::uint16_t>(1)[i]).ToFloat();
          });
        case Type::STRING:
        case Type::BINARY:
          return text_cells<arrow::BinaryArray>(array, storage);
        case Type::LARGE_STRING:
        case Type::LARGE_BINARY:
          return text_cells<arrow::LargeBinaryArray>(array, storage);
        case Type::STRING_VIEW:
        case Type::BINARY_VIEW:
          return text_cells<arrow::BinaryViewArray>(array, storage);
        default:
          break;
      }
      if (type != ColumnType::text) {
        return array.data()->GetValues<char>(1, array.offset() * static_cast<std::int64_t>(size_of(type)));
      }
      return make_cells<std::string_view>(storage, count, [&](std::int64_t i) -> std::string_view {
        return storage.texts.emplace_back(checked(array.GetScalar(i))->ToString());
      });
    }

    template <class Lists>
    ArrayPointer enter_lists(arrow::Array const& array, std::vector<std::int64_t>& offsets) {
      auto const& lists = static_cast<Lists const&>(array);
      offsets.assign(array.length() + 1, 0);
      if (array.length() == 0) return lists.values()->Slice(0, 0);
      for (std::int64_t row = 0; row < std::ssize(offsets); ++row) {
        offsets[row] = lists.value_offset(row) - lists.value_offset(0);
      }
      return lists.values()->Slice(lists.value_offset(0), offsets.back());
    }

    std::optional<std::int64_t> first_null(arrow::Array const& array) {
      bool const is_dictionary = array.type_id() == Type::DICTIONARY;
      if (array.ComputeLogicalNullCount() == 0) return std::nullopt;
      for (std::int64_t i = 0; i < array.length(); ++i) {
        if (array.IsNull(i)) return i;
        if (!is_dictionary) continue;
        auto const& coded = static_cast<arrow::DictionaryArray const&>(array);
        if (coded.dictionary()->IsNull(coded.GetValueIndex(i))) return i;
      }
      return std::nullopt;
    }

    template <class T>
    std::shared_ptr<arrow::Buffer> wrapped(void const* cells, std::size_t count) {
      return arrow::Buffer::Wrap(static_cast<T const*>(cells), count);
    }

    ArrayPointer plain_array(void const* values, std::int64_t count, StoredColumn const& column) {
      if (column.type == ColumnType::boolean) {
        arrow::BooleanBuilder flags;
        check(flags.AppendValues(static_cast<std::uint8_t const*>(values), count));
        return checked(flags.Finish());
      }
      if (column.type == ColumnType::text) {
        arrow::util::InitializeUTF8();
        arrow::LargeStringBuilder texts;
        for (auto const text : std::span(static_cast<std::string_view const*>(values), count)) {
          if (!arrow::util::ValidateUTF8(text)) {
            throw Error("column {}: {} is not UTF-8, which this format needs", excerpt(column.name), excerpt(text));
          }
          check(texts.Append(text));
        }
        return checked(texts.Finish());
      }
      auto const& type = plain_types()[static_cast<std::size_t>(column.type)];
      return arrow::MakeArray(
          arrow::ArrayData::Make(type, count, {nullptr, wrapped<char>(values, count * size_of(column.type))}, 0));
    }
  }  // namespace

  std::vector<Leaf> leaves_of(arrow::Schema const& schema) {
    std::vector<Leaf> leaves;
    for (int field = 0; field < schema.num_fields(); ++field) {
      auto const& name = schema.field(field)->name();
      StoredColumn const column{.name = name, .is_auxiliary = name.starts_with("__index_level_")};
      add_leaves(*schema.field(field)->type(), {column, field, {}}, leaves);
    }
    return leaves;
  }

  Cells cells_of(ArrayPointer array, Leaf const& leaf, bool is_pruned) {
    auto const storage = std::make_shared<Storage>();
    auto& offsets = storage->offsets;
    Cells cells{.type = leaf.column.type, .owner = storage};
    for (auto member = leaf.members.begin(); !storage->array;) {
      if (auto const null = first_null(*array)) {
        std::size_t const row =
            offsets.empty() ? *null : std::ranges::upper_bound(offsets, *null) - offsets.begin() - 1;
        cells.first_null_row = std::min(row, cells.first_null_row.value_or(row));
      }
      switch (array->type_id()) {
        case Type::EXTENSION:
          array = static_cast<arrow::ExtensionArray const&>(*array).storage();
          break;
        case Type::STRUCT:
          if (member == leaf.members.end()) throw Error("column {} has no members", excerpt(leaf.column.name));
          array = ArrayPointer(static_cast<arrow::StructArray const&>(*array).field(is_pruned ? 0 : *member));
          ++member;
          break;
        case Type::LIST:
          array = enter_lists<arrow::ListArray>(*array, offsets);
          break;
        case Type::LARGE_LIST:
          array = enter_lists<arrow::LargeListArray>(*array, offsets);
          break;
        case Type::FIXED_SIZE_LIST:
          array = enter_lists<arrow::FixedSizeListArray>(*array, offsets);
          break;
        default:
          storage->array = array;
      }
    }
    if (column_type(*array->type()) != cells.type || offsets.empty() == leaf.column.is_list) {
      throw Error("column {} does not have the type that the schema gives", excerpt(leaf.column.name));
    }
    cells.values = values_of(*array, cells.type, *storage);
    cells.offsets = offsets;
    return cells;
  }

  std::shared_ptr<arrow::DataType> arrow_type(StoredColumn const& column) {
    auto const& type = plain_types()[static_cast<std::size_t>(column.type)];
    return column.is_list ? arrow::large_list(arrow::field("item", type, false)) : type;
  }

  ArrayPointer array_of(Cells const& cells, std::size_t rows, StoredColumn const& column) {
    auto values = plain_array(cells.values, static_cast<std::int64_t>(cells.start_of(rows)), column);
    if (!column.is_list) return values;
    return std::make_shared<arrow::LargeListArray>(arrow_type(column), rows,
                                                   wrapped<std::int64_t>(cells.offsets.data(), rows + 1), values);
  }
}  // namespace sluice::io
