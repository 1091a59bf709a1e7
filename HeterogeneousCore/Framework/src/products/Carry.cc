#include "HeterogeneousCore/Framework/src/products/Carry.h"
#include "HeterogeneousCore/Framework/interface/detail/ProductAccess.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

#include <algorithm>

namespace sluice::detail {
  void require_lendable(OutputPort const& output, std::size_t columns) {
    if (columns != output.slots.size()) {
      throw Error("product '{}' has {} columns, but {} were lent", output.name, output.slots.size(), columns);
    }
    // Nothing tells how many links there are, or who owns an object.
    if (output.type.identity ? output.type.form != ProductType::Form::array
                             : std::ranges::count(output.type.columns, ColumnShape::links, &Column::shape) > 0) {
      throw Error("product '{}' cannot be lent: it is no array or table, or it has links", output.name);
    }
  }

  void fill_with_fallback(Transfer const& transfer, ProductStore& store, Index event, Recorder* recorder) {
    auto const& column = *transfer.column;
    auto const cells = cells_of(column.shape, capacity_of(store.extent(transfer.product, event)), 0);
    visit_type(column.type, [&]<class T>(std::type_identity<T>) {
      auto* const to = static_cast<T*>(
          event == all_events ? store.allocate_column(transfer.to, cells, sizeof(T), alignof(T))
                              : store.allocate(transfer.to, event, cells.largest() * sizeof(T), alignof(T)));
      auto const whole = store.column(transfer.to);
      std::size_t const count = whole ? whole->bytes / sizeof(T) : cells.largest();
      T value{};
      if constexpr (std::is_arithmetic_v<T>) {
        value = static_cast<T>(column.fallback.value_or(0));
        if (recorder) return recorder->fill(to, checked_size(static_cast<std::int64_t>(count)), &value, sizeof value);
      }
      std::fill_n(to, count, value);
    });
  }

  void convert(Transfer const& transfer, ProductStore& store, Index event, Recorder& recorder,
               std::vector<std::function<void()>>& on_arrival) {
    auto const& type = transfer.reader->type;
    void const* const from = store.address(transfer.from.value_or(0), event);
    if (transfer.reader->side == Side::device) {
      ToDevice to_device(recorder, store.arena(transfer.to));
      store.hold(transfer.to, event, type.to_device(to_device, from));
    } else {
      ToHost to_host(recorder, on_arrival);
      store.hold(transfer.to, event, type.to_host(to_host, from));
    }
  }

  void carry_from_unpinned(Transfer const& transfer, ProductStore& store, Recorder& recorder) {
    if (transfer.reader->type.form == ProductType::Form::object) {
      std::vector<std::function<void()>> unused;
      return convert(transfer, store, 0, recorder, unused);
    }
    Cells const cells(transfer.column, transfer.reader->type);
    auto const bytes = cells.total_bytes(store, transfer.product, 0);
    recorder.upload(store.allocate(transfer.to, 0, bytes, cells.alignment), store.address(transfer.from.value_or(0), 0),
                    bytes);
  }
}  // namespace sluice::detail
