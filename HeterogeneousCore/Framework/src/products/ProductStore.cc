#include "HeterogeneousCore/Framework/interface/detail/ProductStore.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  ProductStore::ProductStore(Recorder& recorder, std::vector<Side> const& slot_sides, std::size_t products,
                             bool checks_bounds)
      : products_(products), checks_bounds_(checks_bounds) {
    for (auto const side : slot_sides) {
      arenas_.push_back(
          std::make_unique<Arena>(recorder, side == Side::host ? MemoryKind::pinned : MemoryKind::device));
    }
  }

  void ProductStore::reset(Index events) {
    events_ = events;
    ids_.resize(events);
    addresses_.resize(arenas_.size() * events);
    rows_.resize(products_ * events);
    links_.resize(products_ * events);
    extents_.assign(products_ * events, Extent(-1));
  }

  void ProductStore::borrow(Port const& port, Index event, ProductStore& owner) {
    extent(port.product, event) = owner.extent(port.product, 0);
    rows(port.product, event) = owner.rows(port.product, 0);
    links(port.product, event) = owner.links(port.product, 0);
    for (int const slot : port.slots) address(slot, event) = owner.address(slot, 0);
  }

  void* ProductStore::hold(int slot, Index event, std::shared_ptr<void> object) {
    return address(slot, event) = objects_.emplace_back(std::move(object)).get();
  }

  void ProductStore::adopt(int slot, Index event, void* data, std::shared_ptr<void> owner) {
    address(slot, event) = data;
    adopted_[place(slot, event)] = std::move(owner);
  }

  std::shared_ptr<void> ProductStore::owner_of(int slot, Index event, void const* data) {
    auto const found = adopted_.find(place(slot, event));
    return found != adopted_.end() ? found->second : arenas_[slot]->lend(data);
  }

  void ProductStore::forget_sizes() noexcept {
    for (auto const& arena : arenas_) arena->forget_sizes();
  }

  void ProductStore::release_all() noexcept {
    objects_.clear();
    adopted_.clear();
    for (auto const& arena : arenas_) arena->release();
  }

  void ProductStore::throw_made_twice(OutputPort const& output) {
    throw Error("product '{}' was made twice for one event", output.name);
  }
}  // namespace sluice::detail
