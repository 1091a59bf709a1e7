#include "HeterogeneousCore/Framework/src/batch/Transfers.h"

#include "HeterogeneousCore/Framework/src/products/Carry.h"

namespace sluice::detail {
  bool Transfers::before() {
    bool downloads = false;
    for (auto const& transfer : batch_.current().before) {
      downloads |= move(transfer) && transfer.from && transfer.reader->side == Side::host;
    }
    return downloads;
  }

  void Transfers::after() {
    for (auto const* const output : batch_.current().module->object->outputs) {
      batch_.begin_section();
      batch_.for_each_event([&](Index event) {
        if (!batch_.store.is_made(output->product, event)) {
          batch_.fail(event, batch_.stage,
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
        batch_.fail_by_exception(event, batch_.stage);
      }
    });
    return any;
  }

  bool Transfers::move(Transfer const& transfer) {
    auto& store = batch_.store;
    auto& recorder = batch_.recorder;
    if (!transfer.from) {
      bool const on_host = transfer.reader->side == Side::host;
      return for_each_lacking(
          transfer, [&](Index event) { fill_with_fallback(transfer, store, event, on_host ? nullptr : &recorder); });
    }
    if (batch_.schedule.stages[transfer.maker].condition) {
      return for_each_lacking(transfer, [&](Index event) {
        store.address(transfer.to, event) = admission_.condition_on_device(transfer, event);
      });
    }
    if (transfer.reader->type.form == ProductType::Form::object) {
      return for_each_lacking(transfer, [&](Index event) {
        auto& steps = arrivals_.conversion_steps();
        std::vector<std::function<void()>> own_steps;  // Apart, since a `to_host` that throws takes its object along.
        convert(transfer, store, event, recorder, own_steps);
        std::ranges::move(own_steps, std::back_inserter(steps));
        arrivals_.expect_conversion(transfer.maker, event);
      });
    }
    Cells const cells(transfer.column, transfer.reader->type);
    int const from = *transfer.from;
    bool const to_host = transfer.reader->side == Side::host;
    bool any = false;
    for_each_lacking(transfer, [&](Index event) {
      auto const bytes = cells.total_bytes(store, transfer.product, event);
      void* const to = store.allocate(transfer.to, event, bytes, cells.alignment);
      void const* const made = store.address(from, event);
      auto const size = store.extent(transfer.product, event);
      if (to_host && cells.shape == ColumnShape::links) {
        recorder.copy_links(static_cast<Index*>(to), static_cast<Index const*>(made), size,
                            store.links(transfer.product, event));
      } else if (size.device_pointer() && cells.shape == ColumnShape::rows &&
                 store.rows(transfer.product, event) == size.capacity()) {
        // The size may not have reached the host yet.
        recorder.copy_cells(to, made, size, cells.bytes);
      } else {
        recorder.copy(to, made, bytes);
      }
      any |= bytes > 0;
    });
    if (any && to_host) arrivals_.expect_column(transfer);
    return any;
  }

  /// The size may be in the module's scratch memory, which is about to go.
  void Transfers::keep_size(int product, Index event) {
    auto& recorder = batch_.recorder;
    auto& extent = batch_.store.extent(product, event);
    recorder.begin_event(event);
    recorder.close_size(extent);
    auto* const kept = static_cast<Index*>(size_memory_.take(sizeof(Index), alignof(Index)));
    recorder.copy(kept, extent.device_pointer(), sizeof(Index));
    extent = Overflow::watched({extent.capacity(), kept});
    arrivals_.expect_size(product, event,
                          static_cast<Index const*>(download(recorder, kept, sizeof(Index), alignof(Index))));
  }
}  // namespace sluice::detail
