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

  template <class T, Side Where>
  struct Access<T, Where, ProductType::Form::table> {
    using Size = std::conditional_t<Where == Side::host, Index, Extent>;
    static constexpr bool has_links = T::has_links;

    static auto get(ProductStore& store, Port const& input, Index event) {
      // Links lie behind offsets for the whole capacity, so the size is held apart from that.
      Extent const size = Where == Side::device ? store.extent(input.product, event)
                          : has_links
                              ? Extent(store.extent(input.product, event).capacity(), &store.rows(input.product, event))
                              : store.rows(input.product, event);
      return dress(
          store, PackedTable<T, true>::at(size, has_links ? store.links(input.product, event) : 0,
                                          [&](int column, auto) { return store.address(input.slots[column], event); }));
    }

    static auto make(ProductStore& store, OutputPort const& output, Index event, Size rows) {
      static_assert(!has_links, "a table with links is made with two sizes: its rows, and the room for its links");
      return carve(store, output, event, rows, 0);
    }

    static auto make(ProductStore& store, OutputPort const& output, Index event, Size rows, Index links) {
      static_assert(has_links, "only a table with links is made with two sizes");
      checked_size(std::int64_t{1} + Extent(rows).capacity() + checked_size(links));
      auto table = carve(store, output, event, rows, links);
      store.links(output.product, event) = links;
      return table;
    }

   private:
    static auto carve(ProductStore& store, OutputPort const& output, Index event, Extent size, Index links) {
      store.declare(output, event, size);
      return dress(store, PackedTable<T, false>::at(size, links, [&]<class Packed>(int column, Packed) {
                     constexpr auto cell_bytes = sizeof(typename Packed::Cell);
                     return store.allocate(output.slots[column], event,
                                           cell_count(Packed::shape, size.capacity(), links) * cell_bytes, cell_bytes);
                   }));
    }

    template <bool Const>
    static auto dress(ProductStore const& store, PackedTable<T, Const> const& packed) {
      if constexpr (Where == Side::host) {
        return TableView<T, Const>::unpack(packed, store.checks_bounds());
      } else {
        return TableHandle<T, Const>(packed);
      }
    }
  };

  template <class T, Side Where>
  struct Access<T[], Where, ProductType::Form::array> {
    using Size = std::conditional_t<Where == Side::host, Index, Extent>;

    static auto get(ProductStore& store, Port const& input, Index event) {
      Extent const size = Where == Side::host ? store.rows(input.product, event) : store.extent(input.product, event);
      return dress(store, static_cast<T const*>(store.address(input.slots[0], event)), size);
    }

    static auto make(ProductStore& store, OutputPort const& output, Index event, Size size) {
      store.declare(output, event, size);
      void* const cells = store.allocate(output.slots[0], event, Extent(size).capacity() * sizeof(T), alignof(T));
      return dress(store, static_cast<T*>(cells), size);
    }

   private:
    template <class Cell>
    static auto dress(ProductStore const& store, Cell* cells, Extent size) {
      if constexpr (Where == Side::host) {
        return View<Cell>(cells, size, store.checks_bounds());
      } else {
        return DeviceSpan<Cell>(cells, size);
      }
    }
  };

  template <class T>
  struct Access<T, Side::host, ProductType::Form::value> {
    static T const& get(ProductStore& store, Port const& input, Index event) {
      return *static_cast<T const*>(store.address(input.slots[0], event));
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
      return DeviceScalar<T const>(static_cast<T const*>(store.address(input.slots[0], event)));
    }

    static DeviceScalar<T> make(ProductStore& store, OutputPort const& output, Index event) {
      store.declare(output, event, 1);
      return DeviceScalar<T>(static_cast<T*>(store.allocate(output.slots[0], event, sizeof(T), alignof(T))));
    }
  };

  template <class Held>
  struct ObjectAccess {
    static Held const& get(ProductStore& store, Port const& input, Index event) {
      return *static_cast<Held const*>(store.address(input.slots[0], event));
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
    bool const is_made = input.product >= 0 && store.is_made(input.product, event);
    if constexpr (std::is_reference_v<Given>) {
      return is_made ? &Access<T, Where>::get(store, input, event) : nullptr;
    } else {
      return is_made ? std::optional(Access<T, Where>::get(store, input, event)) : std::nullopt;
    }
  }

  /// What the contexts of all kinds of module have: one event of one store.
  class EventAccess {
   public:
    EventId const& event() const { return store_->id(event_); }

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

    friend ProductStore& store_of(EventAccess const& ctx) { return *ctx.store_; }
    friend Index place_in_batch(EventAccess const& ctx) { return ctx.event_; }

    ProductStore* store_;
    Index event_;
  };
}  // namespace sluice::detail
