#include "HeterogeneousCore/Framework/interface/detail/ProductStore.h"

#include <algorithm>

#include "HeterogeneousCore/Launch/interface/detail/BatchRecorder.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  ProductStore::ProductStore(Recorder& recorder, std::vector<Side> const& slot_sides, std::size_t products,
                             bool checks_bounds)
      : recorder_(&recorder), checks_bounds_(checks_bounds), products_(products) {
    for (auto const side : slot_sides) {
      slots_.push_back(
          {std::make_unique<Arena>(recorder, side == Side::host ? MemoryKind::pinned : MemoryKind::device)});
    }
  }

  void ProductStore::reset(Index events, std::uint64_t first_place) {
    ids_.reset(events, first_place);
    for (auto& slot : slots_) {
      slot.addresses = {};
      slot.handle.reset();
    }
    for (auto& product : products_) {
      product.form = Form::none;
      product.absent = nullptr;
    }
  }

  void ProductStore::open_by_event(Product& product) const {
    if (product.form == Form::columns) throw Error("a product was made both for the whole batch and for one event");
    product.form = Form::by_event;
    product.has_handles = false;
    product.events.assign(ids_.events, {});
  }

  void ProductStore::open_list(Slot& slot) const {
    slot.list.assign(ids_.events, nullptr);
    slot.addresses = {reinterpret_cast<std::byte*>(slot.list.data()), nullptr, Addresses::listed};
  }

  void ProductStore::borrow(Port const& port, Index event, ProductStore& owner) {
    by_event(port.product)[event] = owner.products_[port.product].events[0];
    for (int const slot : port.slots) set_address(slot, event, owner.address(slot, 0));
  }

  void ProductStore::share(Port const& port, ProductStore& owner) {
    auto const& original = owner.products_[port.product].events[0];
    auto& made = products_[port.product];
    made.form = Form::columns;
    made.has_handles = true;
    made.links = original.links;
    made.rows = nullptr;
    set_extent(port.product, original.size);
    for (int const slot : port.slots) put_column(slot, {{static_cast<std::byte*>(owner.address(slot, 0))}, nullptr, 0});
  }

  void* ProductStore::hold(int slot, Index event, std::shared_ptr<void> object) {
    return list_of(slots_[slot])[event] = objects_.emplace_back(std::move(object)).get();
  }

  void ProductStore::adopt(int slot, Index event, void* data, std::shared_ptr<void> owner) {
    set_address(slot, event, data);
    adopted_[{slot, event}] = std::move(owner);
  }

  std::shared_ptr<void> ProductStore::owner_of(int slot, Index event, void const* data) {
    auto const found = adopted_.find({slot, event});
    return found != adopted_.end() ? found->second : arena(slot).lend(data);
  }

  void ProductStore::declare_columns(OutputPort const& output, Extent size, Capacity links) {
    auto& made = products_[output.product];
    if (made.form != Form::none) throw_made_twice(output);
    checked_size(capacity_of(size).largest());
    made.form = Form::columns;
    made.has_handles = true;
    made.links = links;
    made.rows = nullptr;
    set_extent(output.product, size);
  }

  void ProductStore::set_extent(int product, Extent size) {
    auto& made = products_[product];
    auto const counts = count_of(size);
    made.size = size;
    made.sizes = capacity_of(size).sizes();
    made.sizes.counts = counts.batch() ? counts.batch()->on_host : Addresses{static_cast<std::byte*>(counts.pointer)};
  }

  bool ProductStore::has_counts(int product) const {
    auto const& made = products_[product];
    if (made.form != Form::by_event) return made.form == Form::columns && is_on_device(made.size);
    return std::ranges::any_of(made.events,
                               [](OfEvent const& event) { return Overflow::count(event.size) != nullptr; });
  }

  std::optional<ProductStore::Column> ProductStore::column(int slot) const {
    auto const& held = slots_[slot];
    if (held.addresses.stride == Addresses::listed || (!held.addresses.base && !held.handle)) return std::nullopt;
    return Column{held.addresses, held.offsets, held.bytes};
  }

  void* ProductStore::allocate_column(int slot, Capacity cells, std::size_t cell_bytes, std::size_t alignment) {
    // A whole cache line, so that vector loops need no first steps.
    constexpr std::size_t least_alignment = 64;
    auto const [addresses, bytes] =
        recorder_->batch().column(arena(slot), cells, cell_bytes, std::max(alignment, least_alignment));
    put_column(slot, {addresses, cells.offsets(), bytes});
    return addresses.base;
  }

  void ProductStore::put_column(int slot, Column const& column) {
    auto& held = slots_[slot];
    held.addresses = column.addresses;
    held.offsets = column.offsets;
    held.bytes = column.bytes;
    held.handle.reset();
    // A column without cells has no address, and is there all the same.
    if (!column.addresses.base) held.handle = CellAddress();
  }

  void ProductStore::unmake(OutputPort const& output) {
    products_[output.product].form = Form::none;
    for (int const slot : output.slots) {
      slots_[slot].addresses = {};
      slots_[slot].handle.reset();
      arena(slot).release();
    }
  }

  void ProductStore::make_handles(int product) {
    auto& made = products_[product];
    if (made.has_handles) return;
    auto& batch = recorder_->batch();
    auto const offsets_of = [&](auto size_of) {
      auto const offsets = begin_offsets(batch);
      std::int64_t total = 0;
      for (Index event = 0; event < ids_.events; ++event) {
        offsets[event + 1] = static_cast<Index>(total += size_of(made.events[event]));
      }
      return Capacity(end_offsets(batch, offsets, total));
    };
    auto const rows = offsets_of([](OfEvent const& event) { return Overflow::capacity(event.size); });
    auto const count_at = [&](Index event) { return Overflow::count(made.events[event].size); };
    made.size = Overflow::watched(extent_of(rows, has_counts(product) ? batch.list(count_at) : CellAddress()));
    bool const has_links = std::ranges::any_of(made.events, &OfEvent::links);
    made.links = has_links ? offsets_of([](OfEvent const& event) { return event.links; }) : 0;
    made.has_handles = true;
  }

  Extent ProductStore::batch_extent(int product) {
    make_handles(product);
    return products_[product].size;
  }

  Capacity ProductStore::batch_links(int product) {
    make_handles(product);
    return products_[product].links;
  }

  CellAddress ProductStore::batch_cells(int slot, int product, std::size_t cell_bytes) {
    auto& held = slots_[slot];
    auto& batch = recorder_->batch();
    if (held.handle) return *held.handle;
    if (held.addresses.stride != Addresses::listed)
      return held.handle.emplace(batch.cells(held.addresses, held.offsets));
    // Events that were made one by one mostly lie back to back, and then they are a column too.
    if (auto const* const offsets = cell_bytes > 0 ? capacity_of(batch_extent(product)).offsets() : nullptr) {
      Addresses column{nullptr, offsets->on_host, static_cast<std::int64_t>(cell_bytes)};
      bool is_column = true;
      for (Index event = 0; event < ids_.events && is_column; ++event) {
        if (offsets->on_host[event] == offsets->on_host[event + 1]) continue;
        if (offsets->on_host[event] == 0) column.base = static_cast<std::byte*>(held.list[event]);
        is_column = column.base && column.at(event) == held.list[event];
      }
      if (is_column) return held.handle.emplace(batch.cells(column, offsets));
    }
    return held.handle.emplace(batch.list([&](Index event) { return held.list[event]; }));
  }

  bool ProductStore::batch_has(int product) {
    auto& batch = recorder_->batch();
    auto const& made = products_[product];
    bool const first_has = is_made(product, batch.chosen().first);
    if (made.form != Form::by_event && !made.absent) return first_has;
    auto const* const absent = batch.chosen().absent_on_host;
    for (Index event = 0; event < ids_.events; ++event) {
      if ((absent && absent[event] != 0) || is_made(product, event) == first_has) continue;
      batch.give_up("only some events of a batch have its optional input", false);
      break;
    }
    return first_has;
  }

  void* ProductStore::shared_address(int slot) {
    auto& batch = recorder_->batch();
    if (slots_[slot].addresses.stride != 0) batch.give_up("it reads on the host what differs between events", false);
    return address(slot, batch.chosen().first);
  }

  Index ProductStore::first_for_host(int product) {
    auto& batch = recorder_->batch();
    if (!has_columns(product) || offsets(product))
      batch.give_up("it reads on the host what differs between events", false);
    return batch.chosen().first;
  }

  void ProductStore::forget_sizes() noexcept {
    for (auto const& slot : slots_) slot.arena->forget_sizes();
  }

  void ProductStore::release_all() noexcept {
    objects_.clear();
    kept_.clear();
    adopted_.clear();
    for (auto const& slot : slots_) slot.arena->release();
  }

  void ProductStore::throw_made_twice(OutputPort const& output) {
    throw Error("product '{}' was made twice for one event", output.name);
  }
}  // namespace sluice::detail
