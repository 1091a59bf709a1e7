// The handles that stand for all events of a batch.
#include <algorithm>
#include <cstring>

#include "HeterogeneousCore/Launch/interface/detail/SegmentedRow.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  Capacity::Capacity(Extent size) : size_(size) {
    auto const* const of_batch = batch();
    if (!of_batch) {
      size_ = detail::Overflow::capacity(size);
    } else if (of_batch->counts.pointer) {
      size_ = of_batch->recorder->extent(of_batch->offsets, of_batch->capacity);
    }
  }
}  // namespace sluice

namespace sluice::detail {
  Extent of_one_event(BatchExtent const& extent, char const* reason) {
    extent.recorder->give_up(reason);
    Sizes const sizes{extent.offsets ? extent.offsets->on_host : nullptr, {}, extent.capacity};
    return {sizes.capacity_at(extent.recorder->chosen().first),
            static_cast<Index const*>(address_for_one_event(extent.counts, reason))};
  }

  void* of_one_event(BatchCells const& cells, char const* reason) {
    cells.recorder->give_up(reason);
    return cells.on_host.at(cells.recorder->chosen().first);
  }

  void note_draw_on_host(BatchCells const& generators) {
    generators.recorder->give_up("it draws random numbers, or takes a stream of them, on the host");
  }

  CellAddress shifted(BatchCells const& cells, std::ptrdiff_t bytes) {
    if (bytes == 0) return CellAddress(cells);
    if (cells.on_host.offsets || cells.on_host.stride == Addresses::listed) {
      return cells.recorder->list([&](Index event) {
        return reinterpret_cast<void const*>(reinterpret_cast<std::intptr_t>(cells.on_host.at(event)) + bytes);
      });
    }
    return cells.recorder->cells({cells.on_host.base + bytes, nullptr, cells.on_host.stride});
  }

  std::span<Index> begin_offsets(BatchRecorder& recorder) {
    std::span const offsets(recorder.staging<Index>(recorder.events() + 1), recorder.events() + 1);
    offsets[0] = 0;
    return offsets;
  }

  Extent end_offsets(BatchRecorder& recorder, std::span<Index const> offsets, std::int64_t total) {
    checked_size(total);
    return recorder.extent(&recorder.adopt(offsets), 0);
  }

  Extent batch_extent(Capacity capacity, CellAddress counts) {
    auto* const recorder = capacity.batch() ? capacity.batch()->recorder : counts.batch()->recorder;
    return recorder->extent(capacity.offsets(), checked_size(capacity.largest()), counts);
  }

  bool is_less_in_batch(Capacity a, Capacity b) {
    auto const& recorder = *(a.batch() ? a : b).batch()->recorder;
    auto const* const absent = recorder.chosen().absent_on_host;
    auto const first = a.sizes();
    auto const second = b.sizes();
    for (Index event = 0; event < recorder.events(); ++event) {
      if (first.capacity_at(event) < second.capacity_at(event) && !(absent && absent[event] != 0)) return true;
    }
    return false;
  }

  Offsets const& BatchRecorder::adopt(std::span<Index const> offsets) {
    // The bits of all sizes bound the largest, and unlike a maximum take one instruction on any vector unit.
    std::uint32_t bits = 0;
    for (std::size_t i = 1; i < offsets.size(); ++i) {
      bits |= (static_cast<std::uint32_t>(offsets[i]) - static_cast<std::uint32_t>(offsets[i - 1]));
    }
    if (bits > max_index || offsets.back() < 0) {
      auto const before = std::ranges::adjacent_find(offsets, std::greater());
      throw Error("the offsets of a batch must not fall, but they do after number {} (from 0)",
                  before - offsets.begin());
    }
    return offsets_.emplace_back(Offsets{offsets.data(), events(), std::min(static_cast<Index>(bits), offsets.back())});
  }

  Offsets const& BatchRecorder::copy_offsets(std::span<Index const> offsets) {
    if (std::ssize(offsets) != events() + 1) {
      throw Error("a batch of {} events needs {} offsets, not {}", events(), events() + 1, offsets.size());
    }
    if (offsets.front() < 0) throw Error("the offsets of a batch cannot be negative");
    auto const own = begin_offsets(*this);
    std::ranges::transform(offsets, own.begin(), [first = static_cast<std::uint32_t>(offsets.front())](Index offset) {
      return static_cast<Index>(static_cast<std::uint32_t>(offset) - first);
    });
    return adopt(own);
  }

  Offsets const* BatchRecorder::find_offsets(Index const* on_host) const {
    auto const found = std::ranges::find(offsets_, on_host, &Offsets::on_host);
    return found == offsets_.end() ? nullptr : &*found;
  }

  Extent BatchRecorder::extent(Offsets const* offsets, Index capacity, CellAddress counts) {
    if (!offsets && !counts.batch()) return {capacity, static_cast<Index const*>(counts.pointer)};
    return Overflow::of_batch(&extents_.emplace_back(BatchExtent{this, offsets, capacity, counts}));
  }

  CellAddress BatchRecorder::cells(Addresses on_host, Offsets const* offsets) {
    if (on_host.stride == 0) return on_host.base;
    auto device = on_host;
    if (on_host.offsets) device.offsets = on_device(*offsets);
    if (on_host.stride == Addresses::listed) device.base = upload(on_host.base, events() * sizeof(void*));
    return CellAddress(cells_.emplace_back(BatchCells{this, on_host, device}));
  }

  BatchRecorder::Column BatchRecorder::column(Arena& arena, Capacity capacity, std::size_t cell_bytes,
                                              std::size_t alignment) const {
    auto const* const offsets = capacity.offsets();
    auto stride = offsets ? cell_bytes : checked_size(capacity.largest()) * cell_bytes;
    // No command will use it, and one event's needs may be far above the others'.
    bool const is_shared = recorder_->once_ && reason_ && !offsets;
    auto const bytes = stride * (offsets ? offsets->total() : is_shared ? 1 : events());
    if (is_shared) stride = 0;
    return {{static_cast<std::byte*>(arena.take(bytes, alignment)), offsets ? offsets->on_host : nullptr,
             static_cast<std::int64_t>(stride)},
            bytes};
  }

  void* BatchRecorder::upload_bytes(void const* from, std::size_t bytes) {
    if (recorder_->immediate_) return const_cast<void*>(from);
    void* const to = recorder_->batch_memory_.take(bytes, alignof(std::max_align_t));
    prepare([&] { recorder_->copy(to, from, bytes); });
    --recorder_->account_->counts.copies_recorded;  // No event has asked for it.
    return to;
  }

  Index const* BatchRecorder::on_device(Offsets const& offsets) {
    if (!offsets.on_device) offsets.on_device = upload(offsets.on_host, offsets.events + 1);
    return offsets.on_device;
  }

  Index const* BatchRecorder::hints_for(Offsets const& offsets) {
    if (offsets.hints || recorder_->immediate_) return offsets.hints;
    std::size_t const count = offsets.total() / items_per_hint + 2;
    auto* const hints = staging<Index>(count);
    // Each event ends at one of these. The search gallops, since events may be tiny or huge.
    std::span const ends(offsets.on_host + 1, offsets.events - 1);
    std::size_t event = 0;
    for (std::size_t hint = 0; hint < count; ++hint) {
      auto const item = static_cast<std::int64_t>(hint) * items_per_hint;
      std::size_t step = 1;
      for (; event + step <= ends.size() && ends[event + step - 1] <= item; step *= 2) event += step;
      for (step /= 2; step > 0; step /= 2) {
        event += event + step <= ends.size() && ends[event + step - 1] <= item ? step : 0;
      }
      hints[hint] = static_cast<Index>(event);
    }
    return offsets.hints = upload(hints, count);
  }

  Addresses BatchRecorder::on_device(CellAddress address) {
    return address.batch() ? address.batch()->on_device : Addresses{static_cast<std::byte*>(address.pointer)};
  }

  Sizes BatchRecorder::on_device(Extent size) {
    auto const* const batch = Overflow::batch(size);
    if (!batch) return {nullptr, on_device(count_of(size)), Overflow::capacity(size)};
    return {batch->offsets ? on_device(*batch->offsets) : nullptr, on_device(batch->counts), batch->capacity};
  }

  Addresses RowPacker::rows(CellAddress column, std::size_t cell_bytes) {
    auto const* const batch = column.batch();
    shape.is_aligned &= batch && shape.offsets && batch->on_host.offsets == shape.offsets->on_host &&
                        batch->on_host.stride == static_cast<std::int64_t>(cell_bytes);
    if (shape.offsets == nullptr && batch && batch->on_host.offsets) {
      shape.mean_rows = std::max(shape.mean_rows, batch->on_host.offsets[recorder.events()] / recorder.events());
    }
    return recorder.on_device(column);
  }

  Sizes RowPacker::sizes(Extent size) {
    auto const capacity = capacity_of(size);
    auto const* const offsets = capacity.offsets();
    shape.is_aligned &= offsets == shape.offsets && !is_on_device(size);
    shape.mean_rows = std::max(shape.mean_rows, offsets ? offsets->total() / offsets->events : capacity.largest());
    return recorder.on_device(size);
  }

  void BatchRecorder::require_plain(void const* argument, std::size_t bytes) {
    if (::memmem(argument, bytes, &batch_mark, sizeof batch_mark)) {
      give_up("it passes a size, a span, a check or a generator to a kernel inside another value");
    }
  }
}  // namespace sluice::detail
