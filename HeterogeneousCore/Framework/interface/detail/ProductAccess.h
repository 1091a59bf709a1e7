#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "HeterogeneousCore/Framework/interface/detail/ProductStore.h"
#include "HeterogeneousCore/Table/interface/detail/TableView.h"

// What `get` and `make` take and give for each form of product, on each side.

namespace sluice::detail {
  template <class T, Side Where, ProductType::Form = form_of<T>()>
  struct Access;

  /// The cells of a column of links: its offsets, and then its targets.
  inline Capacity cells_of(ColumnShape shape, Capacity rows, Capacity links) {
    if (shape != ColumnShape::links) return shape == ColumnShape::rows ? rows : 1;
    return rows.zip(links, [](std::int64_t a, std::int64_t b) { return a + 1 + b; });
  }

  template <class T, Side Where>
  struct Access<T, Where, ProductType::Form::table> {
    using Size = std::conditional_t<Where == Side::host, Index, Extent>;

    static auto get(ProductStore& store, Port const& input, Index event) {
      if constexpr (Where == Side::host) {
        Index const own = store.event_for_host(input.product, event);
        // Links lie behind offsets for the whole capacity, so the size is held apart from that.
        Extent const size = T::has_links
                                ? Extent(store.extent(input.product, own).capacity(), store.rows_at(input.product, own))
                                : store.rows(input.product, own);
        return dress<true>(store, size, links_of(store, input, own),
                           [&](int column, auto) { return store.address(input.slots[column], own); });
      } else {
        return dress<true>(store, store.extent(input.product, event), links_of(store, input, event),
                           [&]<class Packed>(int column, Packed) {
                             return store.cells(input.slots[column], input.product, event,
                                                Packed::shape == ColumnShape::rows ? sizeof(typename Packed::Cell) : 0);
                           });
      }
    }

    static auto make(ProductStore& store, OutputPort const& output, Index event, Size rows) {
      static_assert(!T::has_links, "a table with links is made with two sizes: its rows, and the room for its links");
      return carve(store, output, event, rows, 0);
    }

    static auto make(ProductStore& store, OutputPort const& output, Index event, Size rows, Capacity links) {
      static_assert(T::has_links, "only a table with links is made with two sizes");
      checked_size(links.largest());
      return carve(store, output, event, rows, links);
    }

   private:
    static Capacity links_of(ProductStore& store, Port const& input, Index event) {
      return T::has_links ? store.links(input.product, event) : 0;
    }

    static auto carve(ProductStore& store, OutputPort const& output, Index event, Extent size, Capacity links) {
      store.declare(output, event, size, links);
      return dress<false>(store, size, links, [&, rows = capacity_of(size)]<class Packed>(int column, Packed) {
        constexpr auto bytes = sizeof(typename Packed::Cell);
        return store.allocate(output.slots[column], event, cells_of(Packed::shape, rows, links), bytes, bytes);
      });
    }

   public:
    template <bool Const, class Address>
    static auto dress(ProductStore const& store, Extent size, Capacity links, Address address) {
      if constexpr (Where == Side::host) {
        auto const pointer = [&](int column, auto packed) { return CellAddress(address(column, packed)).pointer; };
        return TableView<T, Const>::unpack(PackedTable<T, Const>::at(size, links.largest(), pointer),
                                           store.checks_bounds());
      } else {
        return TableHandle<T, Const>::at(size, links, address);
      }
    }
  };

  template <class T, Side Where>
  struct Access<T[], Where, ProductType::Form::array> {
    using Size = std::conditional_t<Where == Side::host, Index, Extent>;

    static auto get(ProductStore& store, Port const& input, Index event) {
      if constexpr (Where == Side::host) {
        Index const own = store.event_for_host(input.product, event);
        return dress<T const>(store, store.address(input.slots[0], own), store.rows(input.product, own));
      } else {
        return dress<T const>(store, store.cells(input.slots[0], input.product, event, sizeof(T)),
                              store.extent(input.product, event));
      }
    }

    static auto make(ProductStore& store, OutputPort const& output, Index event, Size size) {
      store.declare(output, event, size);
      return dress<T>(store, store.allocate(output.slots[0], event, capacity_of(size), sizeof(T), alignof(T)), size);
    }

    template <class Cell>
    static auto dress(ProductStore const& store, CellAddress cells, Extent size) {
      if constexpr (Where == Side::host) {
        return View<Cell>(static_cast<Cell*>(cells.pointer), size, store.checks_bounds());
      } else {
        return DeviceSpan<Cell>::at(cells, size);
      }
    }
  };

  template <class T>
  struct Access<T, Side::host, ProductType::Form::value> {
    static T const& get(ProductStore& store, Port const& input, Index event) {
      return *static_cast<T const*>(store.on_host(input.slots[0], event));
    }

    template <class... Args>
    static T* make(ProductStore& store, OutputPort const& output, Index event, Args&&... args) {
      store.declare(output, event, 1);
      return new (store.allocate(output.slots[0], event, sizeof(T), alignof(T))) T(std::forward<Args>(args)...);
    }
  };

  template <class T>
  struct Access<T, Side::device, ProductType::Form::value> {
    static DeviceScalar<T const> get(ProductStore& store, Port const& input, Index event) {
      return DeviceScalar<T const>::at(store.cells(input.slots[0], input.product, event, 0));
    }

    static DeviceScalar<T> make(ProductStore& store, OutputPort const& output, Index event) {
      store.declare(output, event, 1);
      return DeviceScalar<T>::at(store.allocate(output.slots[0], event, 1, sizeof(T), alignof(T)));
    }
  };

  template <class Held>
  struct ObjectAccess {
    static Held const& get(ProductStore& store, Port const& input, Index event) {
      return *static_cast<Held const*>(store.on_host(input.slots[0], event));
    }

    template <class... Args>
    static Held* make(ProductStore& store, OutputPort const& output, Index event, Args&&... args) {
      store.declare(output, event, 1);
      return static_cast<Held*>(
          store.hold(output.slots[0], event, std::make_shared<Held>(std::forward<Args>(args)...)));
    }
  };

  template <class T>
  struct Access<T, Side::host, ProductType::Form::object> : ObjectAccess<T> {};

  template <class T>
  struct Access<T, Side::device, ProductType::Form::object> : ObjectAccess<OnDevice<T>> {};

  /// A `std::optional`, or a pointer where `get` gives a reference.
  template <class T, Side Where>
  auto get_if_made(ProductStore& store, Port const& input, Index event) {
    using Given = decltype(Access<T, Where>::get(store, input, event));
    bool const is_made = input.product >= 0 && store.has(input.product, event);
    if constexpr (std::is_reference_v<Given>) {
      return is_made ? &Access<T, Where>::get(store, input, event) : nullptr;
    } else {
      return is_made ? std::optional(Access<T, Where>::get(store, input, event)) : std::nullopt;
    }
  }

  /// What the contexts of all kinds of module have: one event of one store.
  class EventAccess {
   public:
    // NOLINTNEXTLINE(readability-const-return-type): so that `auto&` binds to it
    EventId const event() const { return store_->ids()[one_event("it calls event()")]; }

    /// For a table or an array, a handle for launches or a view for the host. For another type, a handle or a
    /// reference.
    template <class T, Side Where>
    decltype(auto) get(DeclaredInput<T, Where> const& input) const {
      return Access<T, Where>::get(*store_, input, event_);
    }

    /// Empty, or null, if the input names no product or its maker has rejected or skipped this event.
    template <class T, Side Where>
    auto get(Optional<DeclaredInput<T, Where>> const& input) const {
      return get_if_made<T, Where>(*store_, input, event_);
    }

    /// A table or an array takes its size, and gives a handle or a view of uninitialised rows. A size on the device is
    /// read when the module ends. Another type takes its constructor's arguments, and gives a handle or a pointer.
    template <class T, Side Where, class... Args>
    auto make(DeclaredOutput<T, Where> const& output, Args&&... args) {
      static_assert(
          sizeof...(Args) > 0 || (form_of<T>() != ProductType::Form::table && form_of<T>() != ProductType::Form::array),
          "a table or an array is made with its size, as in make(output, rows)");
      return Access<T, Where>::make(*store_, output, event_, std::forward<Args>(args)...);
    }

   protected:
    EventAccess(ProductStore& store, Index event) : store_(&store), event_(event) {}

    /// Gives up recording once, if that is going on.
    Index one_event(char const* reason) const {
      if (event_ != all_events) return event_;
      store_->recorder().needs_event(reason);
      return store_->recorder().batch().chosen().first;
    }

    friend ProductStore& store_of(EventAccess const& ctx) { return *ctx.store_; }
    friend Index place_in_batch(EventAccess const& ctx) { return ctx.event_; }

    ProductStore* store_;
    Index event_;
  };
}  // namespace sluice::detail
