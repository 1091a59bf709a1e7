#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Ports.h"
#include "HeterogeneousCore/Framework/interface/detail/EventIds.h"
#include "HeterogeneousCore/Launch/interface/detail/Arena.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

namespace sluice::detail {
  /// In place of an event, while a module is recorded once: handles then stand for the whole batch.
  inline constexpr Index all_events = -1;

  /// Where the products of one batch are. A slot is one column of one product on one side, carved from one arena.
  ///
  /// What is made for the whole batch is a contiguous column and the offsets of its events. What is made event by
  /// event is a list of addresses and sizes. Either can be read in both ways.
  class SLUICE_API ProductStore {
   public:
    /// `checks_bounds` is for the views that it gives to the host.
    ProductStore(Recorder& recorder, std::vector<Side> const& slot_sides, std::size_t products,
                 bool checks_bounds = false);

    /// Starts a batch, in which no product is made yet.
    void reset(Index events, std::uint64_t first_place = 0);

    EventIds& ids() { return ids_; }
    Recorder& recorder() const { return *recorder_; }
    bool checks_bounds() const { return checks_bounds_; }

    // For one event:

    /// Null if the slot has nothing for it.
    void* address(int slot, Index event) const { return slots_[slot].addresses.at(event); }

    bool is_made(int product, Index event) const {
      auto const& made = products_[product];
      if (made.absent && made.absent[event] != 0) return false;
      return made.form == Form::columns || (made.form == Form::by_event && made.events[event].is_made);
    }

    /// The row count once the host knows it, and until then the capacity.
    Index rows(int product, Index event) const {
      auto const& made = products_[product];
      if (made.form == Form::by_event) return made.events[event].rows;
      return made.rows ? made.rows[event] : made.sizes.capacity_at(event);
    }

    /// Where the host has it, or null if it is the capacity.
    Index const* rows_at(int product, Index event) const {
      auto const& made = products_[product];
      return made.form == Form::by_event ? &made.events[event].rows : made.rows ? made.rows + event : nullptr;
    }

    void set_address(int slot, Index event, void* address) { list_of(slots_[slot])[event] = address; }
    void set_rows(int product, Index event, Index rows) { products_[product].events[event].rows = rows; }
    void set_extent(int product, Index event, Extent size) { products_[product].events[event].size = size; }

    /// Gives an event the product that another store's only event has, in the same memory.
    void borrow(Port const& port, Index event, ProductStore& owner);

    /// Events lie back to back, with no padding.
    void* allocate(int slot, Index event, std::size_t bytes, std::size_t alignment) {
      return list_of(slots_[slot])[event] = slots_[slot].arena->take(bytes, alignment);
    }

    /// Keeps a C++ object until `release_all`.
    void* hold(int slot, Index event, std::shared_ptr<void> object);
    std::vector<std::shared_ptr<void>> const& objects() const { return objects_; }

    /// Puts memory from outside the job into a slot, and keeps its owner until `release_all`.
    void adopt(int slot, Index event, void* data, std::shared_ptr<void> owner);
    void keep(std::shared_ptr<void> owner) { kept_.push_back(std::move(owner)); }
    /// What keeps `data` of that slot alive beyond the batch. Null if nothing can, as for conditions.
    std::shared_ptr<void> owner_of(int slot, Index event, void const* data);

    // For one event, or for `all_events`:

    Extent extent(int product, Index event) {
      auto const& made = products_[product];
      if (event == all_events) return batch_extent(product);
      return made.form == Form::by_event ? made.events[event].size : Overflow::watched(made.sizes.at(event));
    }

    /// The room in each column of links.
    Capacity links(int product, Index event) {
      auto const& made = products_[product];
      if (event == all_events) return batch_links(product);
      return made.form == Form::by_event ? made.events[event].links : made.links.sizes().capacity_at(event);
    }

    /// `cell_bytes` is 0 unless the slot has a cell for each row of the product.
    CellAddress cells(int slot, int product, Index event, std::size_t cell_bytes) {
      return event == all_events ? batch_cells(slot, product, cell_bytes) : address(slot, event);
    }

    void declare(OutputPort const& output, Index event, Extent size, Capacity links = 0) {
      if (event == all_events) return declare_columns(output, size, links);
      auto& made = by_event(output.product)[event];
      if (made.is_made) throw_made_twice(output);
      made = {size, checked_size(Overflow::capacity(size)), links.largest(), true};
    }

    CellAddress allocate(int slot, Index event, Capacity cells, std::size_t cell_bytes, std::size_t alignment) {
      if (event != all_events) return allocate(slot, event, cells.largest() * cell_bytes, alignment);
      allocate_column(slot, cells, cell_bytes, alignment);
      return batch_cells(slot, 0, 0);
    }

    /// Whether the events have the product. If only some do, recording once is given up, and the first one answers.
    bool has(int product, Index event) { return event == all_events ? batch_has(product) : is_made(product, event); }
    /// The address of what the host itself reads. Unless all events share it, recording once is given up.
    void* on_host(int slot, Index event) { return event == all_events ? shared_address(slot) : address(slot, event); }
    /// The event whose rows the host reads. The same.
    Index event_for_host(int product, Index event) { return event == all_events ? first_for_host(product) : event; }

    // For the whole batch:

    /// One contiguous piece of memory for all events.
    struct Column {
      Addresses addresses;
      Offsets const* offsets;
      std::size_t bytes;
    };

    bool has_columns(int product) const { return products_[product].form == Form::columns; }
    /// Of a product that has columns. Null if all events have the same capacity.
    Offsets const* offsets(int product) const { return capacity_of(products_[product].size).offsets(); }
    /// Whether any event's size is on the device.
    bool has_counts(int product) const;
    bool is_listed(int slot) const { return slots_[slot].addresses.stride == Addresses::listed; }
    /// Empty if the slot is filled event by event, or not at all.
    std::optional<Column> column(int slot) const;

    void* allocate_column(int slot, Capacity cells, std::size_t cell_bytes, std::size_t alignment);
    void put_column(int slot, Column const& column);
    /// Gives all events what another store's only event has.
    void share(Port const& port, ProductStore& owner);

    /// Moves the size of a product with columns to memory that outlasts its module.
    void set_extent(int product, Extent size);
    /// The host has learnt the sizes of such a product.
    void set_rows(int product, Index const* rows) { products_[product].rows = rows; }
    /// The events whose byte is not 0 lack the product, whatever was made for them.
    void withdraw(int product, std::uint8_t const* absent) { products_[product].absent = absent; }
    /// Drops what a recording that was given up has made.
    void unmake(OutputPort const& output);

    Arena& arena(int slot) { return *slots_[slot].arena; }
    void release_all() noexcept;
    void forget_sizes() noexcept;

   private:
    enum class Form : std::uint8_t { none, by_event, columns };

    struct OfEvent {
      Extent size;
      Index rows = 0;
      Index links = 0;
      bool is_made = false;
    };

    struct Product {
      Form form = Form::none;
      bool has_handles = false;  ///< `size` and `links` are set, as they always are for columns.
      Extent size;
      Capacity links = 0;
      Sizes sizes;  ///< With offsets that the host can read.
      Index const* rows = nullptr;
      std::uint8_t const* absent = nullptr;
      std::vector<OfEvent> events;
    };

    struct Slot {
      std::unique_ptr<Arena> arena;
      Addresses addresses = {};
      Offsets const* offsets = nullptr;
      std::size_t bytes = 0;
      std::optional<CellAddress> handle = std::nullopt;
      std::vector<void*> list = {};
    };

    [[noreturn]] static void throw_made_twice(OutputPort const& output);

    OfEvent* by_event(int product) {
      auto& made = products_[product];
      if (made.form != Form::by_event) open_by_event(made);
      return made.events.data();
    }

    void** list_of(Slot& slot) const {
      if (slot.addresses.stride != Addresses::listed) open_list(slot);
      slot.handle.reset();
      return slot.list.data();
    }

    void open_by_event(Product& product) const;
    void open_list(Slot& slot) const;

    void declare_columns(OutputPort const& output, Extent size, Capacity links);
    void make_handles(int product);
    Extent batch_extent(int product);
    Capacity batch_links(int product);
    CellAddress batch_cells(int slot, int product, std::size_t cell_bytes);
    bool batch_has(int product);
    Index first_for_host(int product);
    void* shared_address(int slot);

    Recorder* recorder_;
    bool checks_bounds_;
    EventIds ids_;
    std::vector<Slot> slots_;
    std::vector<Product> products_;
    std::vector<std::shared_ptr<void>> objects_;
    std::vector<std::shared_ptr<void>> kept_;
    std::map<std::pair<int, Index>, std::shared_ptr<void>> adopted_;
  };
}  // namespace sluice::detail
