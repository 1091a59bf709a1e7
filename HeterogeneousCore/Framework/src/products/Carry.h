#pragma once

#include <functional>
#include <vector>

#include "HeterogeneousCore/Framework/src/graph/Schedule.h"

// One transfer.

namespace sluice::detail {
  /// The size of a transfer's cells, worked out once for all events.
  struct Cells {
    Cells(Column const* column, ProductType const& type)
        : shape(column ? column->shape : ColumnShape::rows),
          bytes(column ? size_of(column->type) : type.cell_bytes),
          alignment(column ? bytes : type.alignment) {}

    /// Of the rows that there are, once the host knows how many.
    std::size_t total_bytes(ProductStore& store, int product, Index event) const {
      if (shape != ColumnShape::links) return bytes * cell_count(shape, store.rows(product, event), 0);
      return bytes * cell_count(shape, store.extent(product, event).capacity(), store.links(product, event).largest());
    }

    ColumnShape shape;
    std::size_t bytes;
    std::size_t alignment;
  };

  /// Throws unless a source can lend that many columns as this output.
  void require_lendable(OutputPort const& output, std::size_t columns);

  /// Without a recorder the host writes the values.
  void fill_with_fallback(Transfer const& transfer, ProductStore& store, Index event, Recorder* recorder);

  /// Calls the product's `to_device` or `to_host`. The latter leaves work in `on_arrival`.
  void convert(Transfer const& transfer, ProductStore& store, Index event, Recorder& recorder,
               std::vector<std::function<void()>>& on_arrival);

  /// To the device, for a store's only event.
  void carry_from_unpinned(Transfer const& transfer, ProductStore& store, Recorder& recorder);
}  // namespace sluice::detail
