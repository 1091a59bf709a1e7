#include "plugins/IO/src/events/Block.h"

#include <fmt/format.h>

#include <algorithm>

namespace sluice::io {
  void Block::fill_with_fallback(void* cells, Column const& column) {
    auto const fallback = column.fallback.value_or(0);
    visit_type(column.type, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        std::fill_n(static_cast<T*>(cells), rows, keep(fmt::format("{}", fallback)));
      } else {
        std::fill_n(static_cast<T*>(cells), rows, static_cast<T>(fallback));
      }
    });
  }
}  // namespace sluice::io
