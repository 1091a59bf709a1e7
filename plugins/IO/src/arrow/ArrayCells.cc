#include "plugins/IO/src/arrow/ArrayCells.h"

#include <arrow/array/builder_binary.h>
#include <arrow/scalar.h>
#include <arrow/util/bitmap_builders.h>
#include <arrow/util/float16.h>
#include <arrow/util/utf8.h>

#include <deque>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::io {
  namespace {
    /// In the order of `ColumnType`.
    auto const& plain_types() {
      static std::array const types{arrow::boolean(), arrow::int8(),    arrow::int16(),   arrow::int32(),
                                    arrow::int64(),   arrow::uint8(),   arrow::uint16(),  arrow::uint32(),
                                    arrow::uint64(),  arrow::float32(), arrow::float64(), arrow::utf8()};
      return types;
    }

    struct CellStorage {
      Lists lists;
      std::vector<std::shared_ptr<void>> made;
      std::deque<std::string> texts;

      template <class T, class Make>
      T const* make(std::int64_t count, Make cell) {
        auto const cells = std::make_shared_for_overwrite<T[]>(count);
        for (std::int64_t i = 0; i < count; ++i) cells[i] = cell(i);
        made.push_back(cells);
        return cells.get();
      }
    };

    template <class Texts>
    void const* text_cells(arrow::Array const& array, CellStorage& storage) {
      return storage.make<std::string_view>(array.length(), [&](std::int64_t i) {
        return array.IsNull(i) ? "" : static_cast<Texts const&>(array).GetView(i);
      });
    }

    void const* values_of(arrow::Array const& array, ColumnType type, CellStorage& storage) {
      using arrow::Type;
      auto const count = array.length();
      switch (array.type_id()) {
        case Type::DICTIONARY:
          return visit_type(type, [&]<class T>(std::type_identity<T>) -> void const* {
            auto const& coded = static_cast<arrow::DictionaryArray const&>(array);
            auto const* const entries =
                static_cast<T const*>(values_of(*storage_of(coded.dictionary()), type, storage));
            return storage.make<T>(count,
                                   [&](auto i) { return array.IsNull(i) ? T() : entries[coded.GetValueIndex(i)]; });
          });
        case Type::NA:
          return storage.make<double>(count, [](auto) { return 0.0; });
        case Type::BOOL:
          return storage.make<bool>(count,
                                    [&](auto i) { return static_cast<arrow::BooleanArray const&>(array).Value(i); });
        case Type::HALF_FLOAT:
          return storage.make<float>(count, [&](auto i) {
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
      if (type != ColumnType::text)
        return array.data()->GetValues<char>(1, array.offset() * static_cast<std::int64_t>(size_of(type)));
      return storage.make<std::string_view>(count, [&](std::int64_t i) -> std::string_view {
        if (array.IsNull(i)) return "";
        return storage.texts.emplace_back(checked(array.GetScalar(i))->ToString());
      });
    }

    bool is_null_at(arrow::Array const& array, std::int64_t row) {
      if (array.IsNull(row) || array.type_id() != arrow::Type::DICTIONARY) return array.IsNull(row);
      auto const& coded = static_cast<arrow::DictionaryArray const&>(array);
      return coded.dictionary()->IsNull(coded.GetValueIndex(row));
    }

    std::shared_ptr<arrow::Buffer> as_bits(void const* flags, std::int64_t count) {
      return checked(
          arrow::internal::BytesToBits({static_cast<std::uint8_t const*>(flags), static_cast<std::size_t>(count)}));
    }

    StoredArray text_array(std::span<std::string_view const> texts, std::string const& name) {
      arrow::util::InitializeUTF8();
      arrow::StringBuilder builder;
      for (auto const text : texts) {
        if (!arrow::util::ValidateUTF8(text)) {
          throw Error("column {}: {} is not UTF-8, which this format needs; set the reader's encoding", excerpt(name),
                      excerpt(text));
        }
        check(builder.Append(text));
      }
      return checked(builder.Finish());
    }

    void append_text_of(std::string& text, arrow::Scalar const& value) {
      auto const append_all = [&](char const* brackets, std::int64_t count, auto item) {
        text += brackets[0];
        for (std::int64_t i = 0; i < count; ++i) append_text_of(text.append(i > 0 ? ", " : ""), *item(i));
        text += brackets[1];
      };
      if (!value.is_valid) {
        text += "null";
      } else if (auto const* const list = dynamic_cast<arrow::BaseListScalar const*>(&value)) {
        append_all("[]", list->value->length(), [&](auto i) { return checked(list->value->GetScalar(i)); });
      } else if (auto const* const record = dynamic_cast<arrow::StructScalar const*>(&value)) {
        append_all("{}", std::ssize(record->value), [&](auto i) { return record->value[i]; });
      } else if (auto const* const coded = dynamic_cast<arrow::DictionaryScalar const*>(&value)) {
        append_text_of(text, *checked(coded->GetEncodedValue()));
      } else if (auto const* const extended = dynamic_cast<arrow::ExtensionScalar const*>(&value)) {
        append_text_of(text, *extended->value);
      } else if (auto const* const bytes = dynamic_cast<arrow::BaseBinaryScalar const*>(&value)) {
        text += fmt::format("{:?}", bytes->view());
      } else {
        text += value.ToString();
      }
    }
  }  // namespace

  ColumnType column_type(TypePointer const& type) {
    auto const stored = storage_of(type);
    if (stored->id() == arrow::Type::DICTIONARY)
      return column_type(static_cast<arrow::DictionaryType const&>(*stored).value_type());
    if (stored->id() == arrow::Type::HALF_FLOAT) return ColumnType::float32;
    if (stored->id() == arrow::Type::NA) return ColumnType::float64;
    auto const found = std::ranges::find(plain_types(), stored->id(), &arrow::DataType::id);
    return found == plain_types().end() ? ColumnType::text : static_cast<ColumnType>(found - plain_types().begin());
  }

  TypePointer arrow_type(ColumnType type) { return plain_types()[static_cast<std::size_t>(type)]; }

  Cells cells_of(StoredArray const& array) {
    auto const storage = std::make_shared<CellStorage>();
    auto& [offsets, items] = storage->lists;
    bool const is_list = is_list_type(*storage_of(array->type()));
    storage->lists = is_list ? split_lists(array) : Lists{{}, array};
    items = storage_of(items);
    auto const type = column_type(items->type());
    Cells cells{type, values_of(*items, type, *storage), offsets, storage};
    if (items->ComputeLogicalNullCount() > 0) {
      cells.valid = storage->make<bool>(items->length(), [&](auto i) { return !is_null_at(*storage->lists.items, i); });
      auto const first = std::find(cells.valid, cells.valid + items->length(), false) - cells.valid;
      cells.first_null_row = is_list ? std::ranges::upper_bound(offsets, first) - offsets.begin() - 1 : first;
    }
    if (is_list && array->null_count() > 0) {
      std::size_t row = 0;
      while (array->IsValid(static_cast<std::int64_t>(row))) ++row;
      cells.first_null_row = std::min(row, cells.first_null_row.value_or(row));
    }
    return cells;
  }

  StoredArray array_of(Cells const& cells, std::size_t rows, std::string const& name) {
    auto const count = static_cast<std::int64_t>(cells.start_of(rows));
    auto data = arrow::ArrayData::Make(arrow_type(cells.type), count, {nullptr, nullptr}, 0);
    if (cells.type == ColumnType::text) {
      data = text_array({static_cast<std::string_view const*>(cells.values), cells.start_of(rows)}, name)->data();
    } else {
      data->buffers[1] = cells.type == ColumnType::boolean
                             ? as_bits(cells.values, count)
                             : arrow::Buffer::Wrap(cells.at(0), cells.start_of(rows) * size_of(cells.type));
    }
    if (cells.valid) {
      data->buffers[0] = as_bits(cells.valid, count);
      data->null_count = arrow::kUnknownNullCount;
    }
    auto const values = arrow::MakeArray(data);
    return cells.offsets.empty() ? values : in_lists(values, cells.offsets.first(rows + 1));
  }

  std::string text_of(StoredArray const& array, std::size_t row) {
    std::string text;
    append_text_of(text, *checked(array->GetScalar(static_cast<std::int64_t>(row))));
    return text;
  }
}  // namespace sluice::io
