#pragma once

#include <memory>
#include <vector>

#include "HeterogeneousCore/Framework/interface/EventId.h"
#include "HeterogeneousCore/Framework/interface/Ports.h"
#include "HeterogeneousCore/Launch/interface/Arena.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

namespace sluice::detail {
  /// Where the products of one batch are. A slot is one column of one product on one side, carved from one arena.
  class SLUICE_API ProductStore {
   public:
    ProductStore(Recorder& recorder, std::vector<Side> const& slot_sides, std::size_t products);

    /// Starts a batch, in which no product is made yet.
    void reset(Index events);

    void*& address(int slot, Index event) { return addresses_[place(slot, event)]; }
    Extent& extent(int product, Index event) { return extents_[place(product, event)]; }
    /// The row count, once the host knows it.
    Index& rows(int product, Index event) { return rows_[place(product, event)]; }
    EventId& id(Index event) { return ids_[event]; }

    bool is_made(int product, Index event) { return extent(product, event).capacity() >= 0; }

    void declare(OutputPort const& output, Index event, Extent size) {
      if (is_made(output.product, event)) throw_made_twice(output);
      extent(output.product, event) = size;
      rows(output.product, event) = checked_size(size.capacity());
    }

    /// Events lie back to back, with no padding.
    void* allocate(int slot, Index event, Index capacity, std::size_t cell_bytes) {
      return address(slot, event) = arenas_[slot]->take(capacity * cell_bytes, cell_bytes);
    }

    void release(int slot) noexcept { arenas_[slot]->release(); }
    void release_all() noexcept;

    /// Makes a declared table; `Form` is its view or its handle.
    template <class Form>
    Form make(OutputPort const& output, Index event, Extent size) {
      declare(output, event, size);
      return Form::at(size, [&](int column, auto cell) {
        return allocate(output.slots[column], event, size.capacity(), sizeof(typename decltype(cell)::type));
      });
    }

    template <class Form>
    Form get(InputPort const& input, Index event, Extent size) {
      return Form::at(size, [&](int column, auto) { return address(input.slots[column], event); });
    }

   private:
    [[noreturn]] static void throw_made_twice(OutputPort const& output);
    std::size_t place(int row, Index event) const { return row * ids_.size() + event; }

    std::vector<std::unique_ptr<Arena>> arenas_;
    std::size_t products_;
    std::vector<EventId> ids_;
    std::vector<void*> addresses_;
    std::vector<Extent> extents_;
    std::vector<Index> rows_;
  };
}  // namespace sluice::detail
