#include "HeterogeneousCore/Framework/src/Transfers.h"

#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Device/interface/Emulated.h"

namespace sluice::detail {
  void Transfers::before(Stage const& stage) { move(stage.before, stage.module->name); }

  void Transfers::after(Stage const& stage) {
    auto& batch = *batch_;
    for (auto const* const output : stage.module->object->outputs) {
      batch.recorder.begin_section(stage.module->name, nullptr);
      for (Index event = 0; event < batch.live; ++event) {
        if (!batch.store.is_made(output->product, event)) {
          fail(output->product, event, "was not made; a module makes each of its outputs for every event");
        } else if (batch.store.extent(output->product, event).device_pointer()) {
          keep_size(output->product, event);
        }
      }
    }
    move(stage.downloads, stage.module->name);
    if (batch.recorder.stream().device().backend() == Backend::emulated) {
      awaited_columns_.insert(awaited_columns_.end(), stage.downloads.begin(), stage.downloads.end());
    }
  }

  void Transfers::move(std::vector<Transfer> const& transfers, std::string_view label) {
    auto& batch = *batch_;
    for (auto const& transfer : transfers) {
      auto const cell_bytes = size_of(transfer.column->type);
      batch.recorder.begin_section(label, nullptr);
      for (Index event = 0; event < batch.live; ++event) {
        batch.recorder.begin_event(event);
        auto const size = batch.store.extent(transfer.product, event);
        try {
          void* const to = batch.store.allocate(transfer.to, event, size.capacity(), cell_bytes);
          if (transfer.from) {
            batch.recorder.copy(to, batch.store.address(*transfer.from, event), size.capacity() * cell_bytes);
          } else {
            fill_with_fallback(transfer, to, size);
          }
        } catch (...) {
          batch.fail_by_exception(event, label);
        }
      }
    }
  }

  void Transfers::fill_with_fallback(Transfer const& transfer, void* to, Extent size) {
    visit_type(transfer.column->type, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::is_arithmetic_v<T>) {
        auto const value = static_cast<T>(transfer.column->fallback.value_or(0));
        if (batch_->schedule.slot_sides[transfer.to] == Side::host) {
          std::fill_n(static_cast<T*>(to), size.capacity(), value);
        } else {
          batch_->recorder.fill(to, size.capacity(), &value, sizeof value);
        }
      } else {
        std::fill_n(static_cast<T*>(to), size.capacity(), T{});
      }
    });
  }

  /// The size may be in the module's scratch memory, which is about to go.
  void Transfers::keep_size(int product, Index event) {
    auto& recorder = batch_->recorder;
    auto& extent = batch_->store.extent(product, event);
    recorder.begin_event(event);
    auto* const kept = static_cast<Index*>(size_memory_.take(sizeof(Index), alignof(Index)));
    auto* const on_host = static_cast<Index*>(recorder.staging(sizeof(Index), alignof(Index)));
    recorder.copy(kept, extent.device_pointer(), sizeof(Index));
    recorder.copy(on_host, kept, sizeof(Index));
    extent = {extent.capacity(), kept};
    awaited_sizes_.push_back({product, event, on_host});
  }

  void Transfers::on_arrival() {
    // Products first: where a launch overflowed too, theirs is the message that names the cause.
    for (auto const& awaited : awaited_sizes_) check_size(awaited);
    for (auto const& overflow : batch_->recorder.take_overflows()) {
      batch_->fail(overflow.event, overflow.label, overflow.message());
    }
    for (auto const& download : awaited_columns_) check_written(download);
    awaited_sizes_.clear();
    awaited_columns_.clear();
  }

  void Transfers::check_size(AwaitedSize const& awaited) {
    Index const size = *awaited.on_host;
    Index const capacity = batch_->store.extent(awaited.product, awaited.event).capacity();
    batch_->store.rows(awaited.product, awaited.event) = size;
    if (!fits(size, capacity))
      fail(awaited.product, awaited.event, fmt::format("needs {} rows but holds {}", size, capacity));
  }

  /// Arithmetic keeps a NaN's payload, so the poison also shows in values that were computed from it.
  /// As an integer it could be a true result, so only floats are checked.
  void Transfers::check_written(Transfer const& download) {
    auto const type = download.column->type;
    if (type != ColumnType::float32 && type != ColumnType::float64) return;
    constexpr std::uint32_t sign = 0x80000000;
    auto const cell_bytes = size_of(type);
    for (Index event = 0; event < batch_->live; ++event) {
      auto const* const cells = static_cast<std::byte const*>(batch_->store.address(download.to, event));
      for (Index row = 0; row < batch_->store.rows(download.product, event); ++row) {
        std::uint32_t high_word = 0;
        std::memcpy(&high_word, cells + (row + 1) * cell_bytes - sizeof high_word, sizeof high_word);
        if ((high_word | sign) != emulated::poison) continue;
        return fail(download.product, event,
                    fmt::format("has a value in column '{}', row {}, that comes from memory which nothing wrote, or "
                                "which was freed",
                                download.column->name, row));
      }
    }
  }

  void Transfers::fail(int product, Index event, std::string_view cause) {
    auto const& pipeline = *batch_->schedule.pipeline;
    auto const& made = pipeline.products[product];
    batch_->fail(event, pipeline.modules[made.module].name, fmt::format("product '{}' {}", made.port->name, cause));
  }

  void Transfers::end_batch() noexcept {
    awaited_sizes_.clear();
    awaited_columns_.clear();
    size_memory_.release();
  }
}  // namespace sluice::detail
