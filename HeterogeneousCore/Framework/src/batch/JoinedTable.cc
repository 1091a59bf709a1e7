#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/ScopedContext.h"
#include "HeterogeneousCore/Framework/src/batch/JoinedTable.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    std::shared_ptr<void> repeated(void const* scalar, ColumnType type, Index rows) {
      return visit_type(type, [&]<class T>(std::type_identity<T>) -> std::shared_ptr<void> {
        return std::make_shared<T[]>(rows, *static_cast<T const*>(scalar));
      });
    }

    std::shared_ptr<void> as_text(detail::ProductStore& store, int product, int slot, Index event) {
      struct Texts {
        std::vector<std::string> owned;
        std::vector<std::string_view> cells;
      };
      auto const texts = std::make_shared<Texts>();
      detail::append_links_as_text(store, product, slot, event, texts->owned);
      texts->cells.assign(texts->owned.begin(), texts->owned.end());
      return {texts, texts->cells.data()};
    }
  }  // namespace

  void detail::append_links_as_text(ProductStore& store, int product, int slot, Index event,
                                    std::vector<std::string>& texts) {
    auto const packed = PackedLinks<Index const>::at(store.address(slot, event), store.links(product, event).largest());
    auto const links = packed.view(store.extent(product, event), true);
    for (Index row = 0; row < store.rows(product, event); ++row)
      texts.push_back(fmt::format("{}", fmt::join(links[row], " ")));
  }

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
        cells = flattened_.emplace_back(as_text(*store_, input.column_products[i], input.slots[i], event_)).get();
      }
      joined_columns_.push_back(cells);
    }
    return {input.schema(), rows, joined_columns_};
  }
}  // namespace sluice
