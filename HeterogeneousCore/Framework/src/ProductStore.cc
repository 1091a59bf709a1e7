#include "HeterogeneousCore/Framework/interface/ProductStore.h"

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  ProductStore::ProductStore(Recorder& recorder, std::vector<Side> const& slot_sides, std::size_t products)
      : products_(products) {
    for (auto const side : slot_sides) {
      arenas_.push_back(
          std::make_unique<Arena>(recorder, side == Side::host ? MemoryKind::pinned : MemoryKind::device));
    }
  }

  void ProductStore::reset(Index events) {
    ids_.resize(events);
    addresses_.resize(arenas_.size() * events);
    rows_.resize(products_ * events);
    extents_.assign(products_ * events, Extent(-1));
  }

  void ProductStore::release_all() noexcept {
    for (auto const& arena : arenas_) arena->release();
  }

  void ProductStore::throw_made_twice(OutputPort const& output) {
    throw Error("product '{}' was made twice for one event", output.name);
  }
}  // namespace sluice::detail
