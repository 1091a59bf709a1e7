#include "plugins/TrackML/src/CellsAsText.h"

#include <algorithm>
#include <span>
#include <sstream>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::trackml {
  std::string to_text(TableCells const& cells, Schema const& schema, std::vector<Index> const& rows) {
    auto text = fmt::format("{}", rows.size());
    for (std::size_t column = 0; column < schema.size(); ++column) {
      text += "\n" + schema[column].name;
      visit_type(schema[column].type, [&]<class T>(std::type_identity<T>) {
        for (auto const row : rows)
          text += fmt::format(" {}", reinterpret_cast<T const*>(cells.columns[column].data())[row]);
      });
    }
    return text;
  }

  TableCells cells_from(std::string const& text, Schema const& schema, std::string const& file) {
    std::istringstream words(text);
    words.imbue(std::locale::classic());
    TableCells cells;
    words >> cells.rows;
    for (auto const& column : schema) {
      auto& bytes = cells.columns.emplace_back();
      if (std::string name; !(words >> name) || name != column.name) words.setstate(std::ios::failbit);
      visit_type(column.type, [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
          T value{};
          for (Index row = 0; row < cells.rows && words >> value; ++row)
            std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(bytes));
        }
      });
    }
    if (!words || cells.rows < 0)
      throw Error("{}: it has no detector; make it from a TrackML folder, with sluice convert", file);
    return cells;
  }
}  // namespace sluice::trackml
