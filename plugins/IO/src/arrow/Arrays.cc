#include "plugins/IO/src/arrow/Arrays.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

#include <numeric>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "plugins/IO/src/arrow/MemoryPool.h"

namespace sluice::io {
  namespace {
    using arrow::Type;

    template <class Action>
    auto visit_lists(arrow::Array const& array, Action action) {
      switch (array.type_id()) {
        case Type::LARGE_LIST:
          return action(static_cast<arrow::LargeListArray const&>(array));
        case Type::FIXED_SIZE_LIST:
          return action(static_cast<arrow::FixedSizeListArray const&>(array));
        default:
          return action(static_cast<arrow::ListArray const&>(array));
      }
    }

    bool is_text_type(Type::type id) {
      return id == Type::STRING || id == Type::LARGE_STRING || id == Type::STRING_VIEW;
    }

    /// Lists of any size count as -1.
    int fixed_size_of(arrow::DataType const& type) {
      return type.id() == Type::FIXED_SIZE_LIST ? static_cast<arrow::FixedSizeListType const&>(type).list_size() : -1;
    }

    bool holds_all_of(TypePointer const& wide, TypePointer const& narrow) {
      if (wide->Equals(*narrow) || narrow->id() == Type::NA) return true;
      if (is_text_type(wide->id())) return is_text_type(narrow->id());
      if (wide->id() == Type::DICTIONARY && narrow->id() == Type::DICTIONARY)
        return with_wide_indices(wide)->Equals(*with_wide_indices(narrow));
      if (is_list_type(*wide) && is_list_type(*narrow)) {
        return (fixed_size_of(*wide) < 0 || fixed_size_of(*wide) == fixed_size_of(*narrow)) &&
               holds_all_of(wide->field(0)->type(), narrow->field(0)->type());
      }
      auto const merged =
          arrow::field("", wide)->MergeWith(arrow::field("", narrow), arrow::Field::MergeOptions::Permissive());
      return merged.ok() && (*merged)->type()->Equals(*wide);
    }

    /// Null if the layouts differ.
    std::shared_ptr<arrow::ArrayData> described_as(arrow::ArrayData const& data, TypePointer const& type) {
      auto const given = storage_of(data.type);
      auto const wanted = storage_of(type);
      bool const is_alike = given->num_fields() == 0
                                ? given->Equals(*wanted)
                                : given->id() == wanted->id() && given->num_fields() == wanted->num_fields();
      if (!is_alike || fixed_size_of(*given) != fixed_size_of(*wanted)) return nullptr;
      auto result = data.Copy();
      result->type = type;
      for (int child = 0; child < wanted->num_fields(); ++child) {
        if (wanted->id() == Type::STRUCT && given->field(child)->name() != wanted->field(child)->name()) return nullptr;
        result->child_data[child] = described_as(*data.child_data[child], wanted->field(child)->type());
        if (!result->child_data[child]) return nullptr;
      }
      return result;
    }

    template <class Change>
    TypePointer with_leaves(TypePointer const& type, Change change) {
      if (!is_list_type(*type) && type->id() != Type::STRUCT) return change(type);
      arrow::FieldVector fields;
      for (auto const& field : type->fields()) fields.push_back(field->WithType(with_leaves(field->type(), change)));
      return type->id() == Type::STRUCT ? arrow::struct_(fields) : with_items(*type, fields.front());
    }

    arrow::Result<StoredArray> try_take(StoredArray const& array, std::span<Index const> places) {
      arrow::Int32Array const indices(std::ssize(places), arrow::Buffer::Wrap(places.data(), places.size()));
      arrow::compute::ExecContext context(memory_pool());
      return arrow::compute::Take(*array, indices, arrow::compute::TakeOptions::Defaults(), &context);
    }

    bool has_any_null(arrow::ArrayData const& data) {
      return data.GetNullCount() > 0 ||
             std::ranges::any_of(data.child_data, [](auto const& child) { return has_any_null(*child); });
    }

    bool has_forbidden_null(StoredArray const& array, arrow::Field const& field) {
      if (!field.nullable() && array->null_count() > 0) return true;
      return is_list_type(*field.type()) && has_forbidden_null(split_lists(array).items, *field.type()->field(0));
    }
  }  // namespace

  TypePointer storage_of(TypePointer const& type) {
    return type->id() == Type::EXTENSION ? static_cast<arrow::ExtensionType const&>(*type).storage_type() : type;
  }

  StoredArray storage_of(StoredArray const& array) {
    return array->type_id() == Type::EXTENSION ? static_cast<arrow::ExtensionArray const&>(*array).storage() : array;
  }

  bool is_list_type(arrow::DataType const& type) {
    return type.id() == Type::LIST || type.id() == Type::LARGE_LIST || type.id() == Type::FIXED_SIZE_LIST;
  }

  TypePointer with_items(arrow::DataType const& lists, std::shared_ptr<arrow::Field> item) {
    if (lists.id() == Type::FIXED_SIZE_LIST)
      return arrow::fixed_size_list(std::move(item), static_cast<arrow::FixedSizeListType const&>(lists).list_size());
    return lists.id() == Type::LARGE_LIST ? arrow::large_list(std::move(item)) : arrow::list(std::move(item));
  }

  TypePointer with_wide_indices(TypePointer const& type) {
    return with_leaves(type, [](TypePointer const& leaf) {
      if (leaf->id() != Type::DICTIONARY) return leaf;
      auto const& coded = static_cast<arrow::DictionaryType const&>(*leaf);
      return coded.bit_width() >= 32 ? leaf : arrow::dictionary(arrow::int32(), coded.value_type(), coded.ordered());
    });
  }

  TypePointer travelling_type(TypePointer const& type) {
    return with_leaves(with_wide_indices(type), [](TypePointer const& leaf) {
      return leaf->id() == Type::STRING_VIEW   ? arrow::large_utf8()
             : leaf->id() == Type::BINARY_VIEW ? arrow::large_binary()
                                               : leaf;
    });
  }

  TypePointer without_coded_views(TypePointer const& type) {
    return with_leaves(type, [](TypePointer const& leaf) {
      if (leaf->id() != Type::DICTIONARY) return leaf;
      auto const& coded = static_cast<arrow::DictionaryType const&>(*leaf);
      return arrow::dictionary(coded.index_type(), travelling_type(coded.value_type()), coded.ordered());
    });
  }

  bool has_dictionary(TypePointer const& type) {
    auto const stored = storage_of(type);
    return stored->id() == Type::DICTIONARY ||
           std::ranges::any_of(stored->fields(), [](auto const& field) { return has_dictionary(field->type()); });
  }

  bool are_same(arrow::Array const& left, arrow::Array const& right) {
    return left.Equals(right, arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false));
  }

  void require_rising(std::span<std::int32_t const> places) {
    if (std::ranges::is_sorted(places)) return;
    throw Error(
        "its ordered categories differ between row groups or files, so their order would be lost; start with a file "
        "that has them all");
  }

  namespace {
    void require_same_order(arrow::ArrayData const& part, arrow::ArrayData const& whole) {
      for (std::size_t child = 0; child < part.child_data.size(); ++child)
        require_same_order(*part.child_data[child], *whole.child_data[child]);
      if (part.type->id() != Type::DICTIONARY || part.dictionary == whole.dictionary ||
          !static_cast<arrow::DictionaryType const&>(*part.type).ordered()) {
        return;
      }
      if (are_same(*arrow::MakeArray(part.dictionary), *arrow::MakeArray(whole.dictionary))) return;
      auto const unifier = checked(arrow::DictionaryUnifier::Make(part.dictionary->type));
      std::shared_ptr<arrow::Buffer> places;
      check(unifier->Unify(*arrow::MakeArray(whole.dictionary)));
      check(unifier->Unify(*arrow::MakeArray(part.dictionary), &places));
      require_rising(places->span_as<std::int32_t>());
    }

  }  // namespace

  StoredArray concatenate(arrow::ArrayVector const& arrays) {
    auto whole = checked(arrow::Concatenate(arrays, memory_pool()));
    for (auto const& part : arrays) require_same_order(*part->data(), *whole->data());
    return whole;
  }

  StoredArray cast_to(StoredArray const& array, TypePointer const& type) {
    if (auto const data = described_as(*array->data(), type)) return arrow::MakeArray(data);
    arrow::compute::ExecContext context(memory_pool());
    return checked(arrow::compute::Cast(*array, type, arrow::compute::CastOptions::Safe(), &context));
  }

  std::int64_t items_before(arrow::Array const& lists, std::int64_t row) {
    if (lists.type_id() == Type::EXTENSION)
      return items_before(*static_cast<arrow::ExtensionArray const&>(lists).storage(), row);
    return lists.length() == 0
               ? 0
               : visit_lists(lists, [&](auto const& typed) -> std::int64_t { return typed.value_offset(row); });
  }

  std::int64_t weight_of(arrow::Array const& array, std::int64_t first, std::int64_t end) {
    constexpr std::int64_t offset_bytes = 4;
    constexpr std::int64_t usual_bytes = 8;
    auto const rows = end - first;
    auto const text_weight = [&](auto const& texts) {
      return offset_bytes * rows + texts.value_offset(end) - texts.value_offset(first);
    };
    if (rows == 0) return 0;
    if (is_list_type(*array.type()) || array.type_id() == Type::MAP) {
      return offset_bytes * rows + visit_lists(array, [&](auto const& lists) {
               return weight_of(*lists.values(), lists.value_offset(first), lists.value_offset(end));
             });
    }
    if (arrow::is_binary_like(array.type_id())) return text_weight(static_cast<arrow::BinaryArray const&>(array));
    if (arrow::is_large_binary_like(array.type_id()))
      return text_weight(static_cast<arrow::LargeBinaryArray const&>(array));
    if (array.type_id() == Type::EXTENSION)
      return weight_of(*static_cast<arrow::ExtensionArray const&>(array).storage(), first, end);
    if (array.type_id() != Type::STRUCT)
      return rows * (arrow::is_fixed_width(array.type_id()) ? std::max(1, array.type()->byte_width()) : usual_bytes);
    std::int64_t weight = 0;
    for (auto const& member : static_cast<arrow::StructArray const&>(array).fields())
      weight += weight_of(*member, first, end);
    return weight;
  }

  StoredArray conform(StoredArray const& array, StoredColumn const& column) {
    auto const& type = column.field->type();
    auto const travelling = travelling_type(type);
    if (!holds_all_of(type, array->type())) {
      throw Error("column {} holds {}, but {} in the first input; give it one type in the reader's columns",
                  excerpt(column.name), array->type()->ToString(), type->ToString());
    }
    auto result = in_column(column.name, [&] { return cast_to(array, travelling); });
    bool const is_same = array->type()->Equals(*type);
    if (is_same ? !column.field->nullable() && array->null_count() > 0 : has_forbidden_null(result, *column.field))
      throw Error("column {} has a null, but the first input allows none there", excerpt(column.name));
    return result;
  }

  StoredArray join(std::span<ArraySlice const> slices) {
    arrow::ArrayVector arrays;
    for (auto const& [array, first, count] : slices)
      arrays.push_back((*array)->Slice(static_cast<std::int64_t>(first), static_cast<std::int64_t>(count)));
    return arrays.size() == 1 ? arrays.front() : concatenate(arrays);
  }

  StoredArray with_blank_nulls(StoredArray const& array) {
    if (!has_any_null(*array->data()) || array->length() > max_index) return array;
    std::vector<Index> all(array->length());
    std::iota(all.begin(), all.end(), 0);
    // Of a type that Arrow cannot choose from, no job has dropped a row either.
    auto const taken = try_take(array, all);
    return taken.status().IsNotImplemented() ? array : checked(taken);
  }

  StoredArray take(StoredArray const& array, std::span<Index const> places) { return checked(try_take(array, places)); }

  Lists split_lists(StoredArray const& array) {
    return visit_lists(*storage_of(array), [](auto const& lists) {
      Lists split{std::vector<Index>(lists.length() + 1), checked(lists.Flatten())};
      if (split.items->length() > max_index) throw Error("a chunk's lists have more than {} items", max_index);
      if constexpr (requires { lists.raw_value_offsets(); }) {
        if (auto const* const own = lists.raw_value_offsets(); lists.null_count() == 0 && lists.length() > 0) {
          std::transform(own, own + lists.length() + 1, split.offsets.begin(),
                         [first = *own](auto offset) { return static_cast<Index>(offset - first); });
          return split;
        }
      }
      for (std::int64_t row = 0; row < lists.length(); ++row)
        split.offsets[row + 1] =
            split.offsets[row] + static_cast<Index>(lists.IsNull(row) ? 0 : lists.value_length(row));
      return split;
    });
  }

  StoredArray in_lists(StoredArray const& items, std::span<Index const> offsets) {
    return std::make_shared<arrow::ListArray>(arrow::list(items->type()), std::ssize(offsets) - 1,
                                              arrow::Buffer::Wrap(offsets.data(), offsets.size()), items);
  }

  StoredArray repeat_along(StoredArray const& singles, std::span<Index const> offsets) {
    auto const spread = [&]<class T>(T* into, auto value_of) {
      for (Index event = 0; event < singles->length(); ++event)
        std::fill(into + offsets[event], into + offsets[event + 1], value_of(event));
    };
    // The numbers of events, which every table has.
    if (singles->type_id() == Type::UINT64 && singles->null_count() == 0) {
      std::shared_ptr const buffer = checked(arrow::AllocateBuffer(offsets.back() * std::int64_t{8}, memory_pool()));
      auto const* const values = singles->data()->GetValues<std::uint64_t>(1);
      spread(buffer->mutable_data_as<std::uint64_t>(), [&](Index event) { return values[event]; });
      return std::make_shared<arrow::UInt64Array>(offsets.back(), buffer);
    }
    std::vector<Index> events(offsets.back());
    spread(events.data(), std::identity());
    return take(singles, events);
  }
}  // namespace sluice::io
