#include "HeterogeneousCore/Framework/interface/Derivation.h"

namespace sluice {
  DeviceTable detail::device_table(ScopedContext const& ctx, InputPort const& input, Schema const& columns) {
    auto& store = store_of(ctx);
    Index const event = place_in_batch(ctx);
    auto const links = store.links(input.product, event);
    DeviceTable table{store.extent(input.product, event), {}};
    for (auto const& column : columns) {
      auto const cell_bytes = column.shape == ColumnShape::rows ? size_of(column.type) : 0;
      auto const cells = store.cells(input.slots[table.columns.size()], input.product, event, cell_bytes);
      table.columns.push_back({column.type, column.shape, cells, links});
    }
    return table;
  }

  DeviceTable detail::make_device_table(ScopedContext& ctx, OutputPort const& output, Extent size, Capacity links) {
    auto& store = store_of(ctx);
    Index const event = place_in_batch(ctx);
    store.declare(output, event, size, links);
    DeviceTable table{size, {}};
    for (auto const& column : output.type.columns) {
      auto const bytes = size_of(column.type);
      auto const count = detail::cells_of(column.shape, capacity_of(size), links);
      table.columns.push_back({column.type, column.shape,
                               store.allocate(output.slots[table.columns.size()], event, count, bytes, bytes), links});
    }
    return table;
  }

  DeviceTable Derivation::get_input(ScopedContext const& ctx) const {
    return device_table(ctx, input, input.type.columns);
  }

  DeviceTable Derivation::make_output(ScopedContext& ctx, Extent size) const {
    // With room for links even without such a column, since its readers may take one from its input.
    return make_device_table(ctx, output, size, store_of(ctx).links(input.product, place_in_batch(ctx)));
  }
}  // namespace sluice
