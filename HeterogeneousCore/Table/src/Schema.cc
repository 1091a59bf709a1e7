#include "HeterogeneousCore/Table/interface/Schema.h"

#include <algorithm>
#include <array>

namespace sluice {
  std::string_view name_of(ColumnType type) {
    constexpr std::array<std::string_view, std::tuple_size_v<detail::CellTypes>> names{
        "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64", "text"};
    return names[static_cast<std::size_t>(type)];
  }

  std::optional<ColumnType> number_type_named(std::string_view name) {
    for (int number = 0; number < static_cast<int>(ColumnType::text); ++number) {
      if (auto const type = static_cast<ColumnType>(number); name_of(type) == name) return type;
    }
    return std::nullopt;
  }

  std::optional<std::size_t> find_column(Schema const& schema, std::string_view name) {
    auto const found = std::ranges::find(schema, name, &Column::name);
    if (found == schema.end()) return std::nullopt;
    return found - schema.begin();
  }

  std::vector<std::string> column_names(Schema const& schema) {
    std::vector<std::string> names(schema.size());
    std::ranges::transform(schema, names.begin(), &Column::name);
    return names;
  }

  std::string detail::describe_type(Column const& column) {
    if (column.shape == ColumnShape::links) return "links";
    std::string const type(name_of(column.type));
    return column.shape == ColumnShape::scalar ? "a scalar " + type : type;
  }
}  // namespace sluice
