#include "HeterogeneousCore/Framework/src/batch/Transfers.h"

#include "HeterogeneousCore/Framework/src/products/Carry.h"

namespace sluice::detail {
  namespace {
    // Up to this many bytes for each event, moving unused cells costs less than a copy for each event would.
    constexpr std::size_t most_bytes_not_worth_skipping = 1024;
  }  // namespace

  bool Transfers::before() {
    bool downloads = false;
    for (auto const& transfer : batch_.current().before) {
      downloads |= move(transfer) && transfer.from && transfer.reader->side == Side::host;
    }
    return downloads;
  }

  void Transfers::after() {
    for (auto const* const output : batch_.current().module->object->outputs) {
      if (batch_.store.has_columns(output->product)) continue;
      batch_.begin_section();
      batch_.for_each_event([&](Index event) {
        if (!batch_.store.is_made(output->product, event)) {
          batch_.fail(event,
                      fmt::format("product '{}' was not made; a module makes each of its outputs for every event that "
                                  "it does not reject",
                                  output->name));
        } else if (batch_.store.extent(output->product, event).device_pointer()) {
          keep_size(output->product, event);
        }
      });
    }
    check_open_sizes();
    for (auto const& download : batch_.current().downloads) move(download);
  }

  void Transfers::check_open_sizes() {
    auto& recorder = batch_.recorder;
    if (!recorder.has_open_sizes()) return;
    batch_.begin_section();
    recorder.check_open_sizes();
    batch_.begin_section();
    batch_.for_each_event([&](Index event) {
      recorder.begin_event(event);
      recorder.check_open_sizes();
    });
    recorder.forget_open_sizes();
  }

  template <class Move>
  bool Transfers::for_each_lacking(Transfer const& transfer, Move move) {
    bool any = false;
    batch_.begin_section();
    batch_.for_each_event([&](Index event) {
      if (batch_.store.address(transfer.to, event) || !batch_.store.is_made(transfer.product, event)) return;
      any = true;
      batch_.recorder.begin_event(event);
      try {
        move(event);
      } catch (...) {
        batch_.recorder.discard_event();
        batch_.fail_by_exception(event);
      }
    });
    return any;
  }

  bool Transfers::move(Transfer const& transfer) {
    auto& store = batch_.store;
    auto& recorder = batch_.recorder;
    if (store.column(transfer.to)) return false;
    bool const is_whole = store.has_columns(transfer.product) && !store.is_listed(transfer.to);
    if (!transfer.from) {
      auto const fill = [&](Index event) {
        fill_with_fallback(transfer, store, event, transfer.reader->side == Side::host ? nullptr : &recorder);
      };
      if (!is_whole) return for_each_lacking(transfer, fill);
      batch_.begin_section();
      fill(all_events);
      return true;
    }
    if (batch_.job.schedule.stages[transfer.maker].condition) {
      if (!is_whole) {
        return for_each_lacking(transfer, [&](Index event) {
          store.set_address(transfer.to, event, conditions_.on_device(transfer, event));
        });
      }
      if (batch_.status.events_run(batch_.stage()) == 0) return false;
      store.put_column(transfer.to, {{static_cast<std::byte*>(conditions_.on_device(transfer, 0))}, nullptr, 0});
      return true;
    }
    if (transfer.reader->type.form == ProductType::Form::object) {
      return for_each_lacking(transfer, [&](Index event) {
        auto& steps = downloads_.conversion_steps();
        std::vector<std::function<void()>> own_steps;  // Apart, since a `to_host` that throws takes its object along.
        convert(transfer, store, event, recorder, own_steps);
        std::ranges::move(own_steps, std::back_inserter(steps));
        downloads_.expect_conversion(transfer.maker, event);
      });
    }
    int const from = *transfer.from;
    auto const column = is_whole ? store.column(from) : std::nullopt;
    bool const is_dense = batch_.status.has_all(batch_.stage()) && !store.has_counts(transfer.product) &&
                          !(transfer.column && transfer.column->shape == ColumnShape::links);
    bool const any = column && (is_dense || column->bytes <= batch_.size() * most_bytes_not_worth_skipping)
                         ? move_column(transfer, *column)
                         : move_each(transfer, from);
    if (any && transfer.reader->side == Side::host) downloads_.expect_column(transfer);
    return any;
  }

  bool Transfers::move_column(Transfer const& transfer, ProductStore::Column column) {
    if (batch_.status.events_run(batch_.stage()) == 0) return false;
    constexpr std::size_t any_alignment = 256;
    batch_.begin_section();
    auto* const to = static_cast<std::byte*>(batch_.store.arena(transfer.to).take(column.bytes, any_alignment));
    batch_.recorder.copy(to, std::exchange(column.addresses.base, to), column.bytes);
    batch_.store.put_column(transfer.to, column);
    if (column.bytes > 0) batch_.count_copies(batch_.status.events_run(batch_.stage()) - 1);
    return column.bytes > 0;
  }

  bool Transfers::move_each(Transfer const& transfer, int from) {
    auto& store = batch_.store;
    auto& recorder = batch_.recorder;
    Cells const cells(transfer.column, transfer.reader->type);
    bool const to_host = transfer.reader->side == Side::host;
    bool any = false;
    for_each_lacking(transfer, [&](Index event) {
      auto const bytes = cells.total_bytes(store, transfer.product, event);
      void* const to = store.allocate(transfer.to, event, bytes, cells.alignment);
      void const* const made = store.address(from, event);
      auto const size = store.extent(transfer.product, event);
      if (to_host && cells.shape == ColumnShape::links) {
        recorder.copy_links(static_cast<Index*>(to), static_cast<Index const*>(made), size,
                            store.links(transfer.product, event).largest());
      } else if (size.device_pointer() && cells.shape == ColumnShape::rows &&
                 store.rows(transfer.product, event) == size.capacity()) {
        // The size may not have reached the host yet.
        recorder.copy_cells(to, made, size, cells.bytes);
      } else {
        recorder.copy(to, made, bytes);
      }
      any |= bytes > 0;
    });

    return any;
  }

  /// The size may be in the module's scratch memory, which is about to go.
  void Transfers::keep_size(int product, Index event) {
    auto& recorder = batch_.recorder;
    auto const extent = batch_.store.extent(product, event);
    recorder.begin_event(event);
    recorder.close_size(extent);
    auto* const kept = static_cast<Index*>(recorder.batch_memory().take(sizeof(Index), alignof(Index)));
    recorder.copy(kept, extent.device_pointer(), sizeof(Index));
    batch_.store.set_extent(product, event, Overflow::watched({extent.capacity(), kept}));
    downloads_.expect_size(product, event,
                           static_cast<Index const*>(download(recorder, kept, sizeof(Index), alignof(Index))));
  }
}  // namespace sluice::detail
