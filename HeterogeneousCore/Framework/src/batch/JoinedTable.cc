#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/ScopedContext.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    std::shared_ptr<void> repeated(void const* scalar, ColumnType type, Index rows) {
      return visit_type(type, [&]<class T>(std::type_identity<T>) -> std::shared_ptr<void> {
        return std::make_shared<T[]>(rows, *static_cast<T const*>(scalar));
      });
    }

    std::shared_ptr<void> as_text(Links::ConstView links, Index rows) {
      struct Texts {
        std::vector<std::string> owned;
        std::vector<std::string_view> cells;
      };
      auto const texts = std::make_shared<Texts>();
      for (Index row = 0; row < rows; ++row) texts->owned.push_back(fmt::format("{}", fmt::join(links[row], " ")));
      texts->cells.assign(texts->owned.begin(), texts->owned.end());
      return {texts, texts->cells.data()};
    }
  }  // namespace

  Table ScopedContext::get(JoinedInput const& input) const {
    auto const& names = std::get<std::vector<std::string>>(input.reads.value);
    Index const rows = store_->rows(input.product, event_);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (Index const other = store_->rows(input.joined_products[i], event_); other != rows) {
        throw Error("'{}' has {} rows and '{}' has {}, so they cannot be joined", names[0], rows, names[i], other);
      }
    }
    joined_columns_.clear();
    flattened_.clear();
    for (std::size_t i = 0; i < input.slots.size(); ++i) {
      void const* cells = store_->address(input.slots[i], event_);
      if (auto const& column = input.type.columns[i]; column.shape == ColumnShape::scalar) {
        cells = flattened_.emplace_back(repeated(cells, column.type, rows)).get();
      } else if (column.shape == ColumnShape::links) {
        int const product = input.column_products[i];
        auto const links = detail::PackedLinks<Index const>::at(cells, store_->links(product, event_).largest());
        cells = flattened_.emplace_back(as_text(links.view(store_->extent(product, event_), true), rows)).get();
      }
      joined_columns_.push_back(cells);
    }
    return {input.schema(), rows, joined_columns_};
  }
}  // namespace sluice
