#pragma once

#include <map>
#include <memory>
#include <vector>

#include "HeterogeneousCore/Framework/interface/EventId.h"
#include "HeterogeneousCore/Framework/interface/Ports.h"
#include "HeterogeneousCore/Launch/interface/detail/Arena.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

namespace sluice::detail {
  /// Where the products of one batch are. A slot is one column of one product on one side, carved from one arena.
  class SLUICE_API ProductStore {
   public:
    /// `checks_bounds` is for the views that it gives to the host.
    ProductStore(Recorder& recorder, std::vector<Side> const& slot_sides, std::size_t products,
                 bool checks_bounds = false);

    /// Starts a batch, in which no product is made yet. Ids stay as they were.
    void reset(Index events);

    void*& address(int slot, Index event) { return addresses_[place(slot, event)]; }
    Extent& extent(int product, Index event) { return extents_[place(product, event)]; }
    /// The row count, once the host knows it.
    Index& rows(int product, Index event) { return rows_[place(product, event)]; }
    /// The room in each column of links, if the product has one.
    Index& links(int product, Index event) { return links_[place(product, event)]; }
    EventId& id(Index event) { return ids_[event]; }

    bool is_made(int product, Index event) { return extent(product, event).capacity() >= 0; }
    void withdraw(int product, Index event) { extent(product, event) = -1; }
    bool checks_bounds() const { return checks_bounds_; }

    void declare(OutputPort const& output, Index event, Extent size) {
      if (is_made(output.product, event)) throw_made_twice(output);
      rows(output.product, event) = checked_size(size.capacity());
      extent(output.product, event) = size;
    }

    /// Gives an event the product that another store's only event has, in the same memory.
    void borrow(Port const& port, Index event, ProductStore& owner);

    /// Events lie back to back, with no padding.
    void* allocate(int slot, Index event, std::size_t bytes, std::size_t alignment) {
      return address(slot, event) = arenas_[slot]->take(bytes, alignment);
    }

    /// Keeps a C++ object until `release_all`.
    void* hold(int slot, Index event, std::shared_ptr<void> object);
    std::vector<std::shared_ptr<void>> const& objects() const { return objects_; }

    /// Puts memory from outside the job into a slot, and keeps its owner until `release_all`.
    void adopt(int slot, Index event, void* data, std::shared_ptr<void> owner);

    /// What keeps `data` of that slot alive beyond the batch. Null if nothing can, as for conditions.
    std::shared_ptr<void> owner_of(int slot, Index event, void const* data);

    Arena& arena(int slot) { return *arenas_[slot]; }
    void release_all() noexcept;
    void forget_sizes() noexcept;

   private:
    [[noreturn]] static void throw_made_twice(OutputPort const& output);
    std::size_t place(int row, Index event) const { return row * events_ + event; }

    std::vector<std::unique_ptr<Arena>> arenas_;
    std::size_t products_;
    std::size_t events_ = 0;
    bool checks_bounds_;
    std::vector<EventId> ids_;
    std::vector<void*> addresses_;
    std::vector<Extent> extents_;
    std::vector<Index> rows_;
    std::vector<Index> links_;
    std::vector<std::shared_ptr<void>> objects_;
    std::map<std::size_t, std::shared_ptr<void>> adopted_;
  };
}  // namespace sluice::detail
