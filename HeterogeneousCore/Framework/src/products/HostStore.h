#pragma once

#include <memory>

#include "HeterogeneousCore/Framework/interface/detail/ProductStore.h"

namespace sluice::detail {
  /// The products of one event in ordinary host memory, apart from any lane.
  struct HostStore {
    HostStore(std::vector<Side> const& slot_sides, std::size_t products)
        : recorder(Stream(Device::host()), memory(MemoryKind::device), memory(MemoryKind::pinned)),
          store(recorder, slot_sides, products, true) {
      store.reset(1);
    }

    static std::shared_ptr<MemoryResource> memory(MemoryKind kind) {
      return std::make_shared<DirectResource>(Device::host(), kind);
    }

    Recorder recorder;
    ProductStore store;
  };
}  // namespace sluice::detail
