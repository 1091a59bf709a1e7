#include "plugins/IO/src/root/Numbers.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

namespace sluice::io::root {
  NumberShape::NumberShape(arrow::DataType const& type) : is_list(type.id() == arrow::Type::LARGE_LIST) {
    auto const* item = is_list ? type.field(0)->type().get() : &type;
    for (; item->id() == arrow::Type::FIXED_SIZE_LIST; item = item->field(0)->type().get()) {
      auto const size = static_cast<arrow::FixedSizeListType const*>(item)->list_size();
      per_item *= size;
      if (size < 0 || per_item > std::numeric_limits<std::int32_t>::max()) {
        throw Error("it is damaged: its arrays have an impossible size");
      }
    }
    is_bool = item->id() == arrow::Type::BOOL;
    if (!is_bool) width = item->byte_width();
  }

  std::shared_ptr<arrow::ArrayData> number_array(std::shared_ptr<arrow::DataType> const& type, std::int64_t rows,
                                                 Buffer const& offsets, Buffer const& values) {
    if (type->num_fields() == 0) return arrow::ArrayData::Make(type, rows, {nullptr, values}, 0);
    auto const items = offsets ? offsets->data_as<std::int64_t>()[rows]
                               : rows * static_cast<arrow::FixedSizeListType const&>(*type).list_size();
    auto buffers = offsets ? arrow::BufferVector{nullptr, offsets} : arrow::BufferVector{nullptr};
    return arrow::ArrayData::Make(type, rows, std::move(buffers),
                                  {number_array(type->field(0)->type(), items, nullptr, values)}, 0);
  }
}  // namespace sluice::io::root
