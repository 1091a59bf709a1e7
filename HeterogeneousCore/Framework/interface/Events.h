#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Framework/interface/EventId.h"
#include "HeterogeneousCore/Framework/interface/detail/ProductType.h"
#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  namespace detail {
    using SharedType = std::shared_ptr<ProductType const>;

    template <class T>
    SharedType const& shared_type() {
      static SharedType const type = std::make_shared<ProductType const>(product_type<T>());
      return type;
    }

    /// One product of one event, in host memory of its own.
    struct SLUICE_API HostProduct {
      /// Takes memory for its columns, one behind the other.
      void allocate();
      std::size_t bytes_of(std::size_t column) const;
      std::byte* cells(std::size_t column) const;

      /// The place of a column that has that name and type. Throws if there is none.
      std::size_t place_of(Column const& wanted) const;

      template <class T, bool Const>
      auto view() const {
        auto const& columns = shared_type<T>()->columns;
        auto const address = [&](int i, auto) -> void* {
          return cells(type == shared_type<T>() ? i : place_of(columns[i]));
        };
        return TableView<T, Const>::unpack(PackedTable<T, Const>::at(rows, links, address), true);
      }

      std::string name;
      SharedType type;
      Index rows = 1;
      Index links = 0;
      std::shared_ptr<void> memory = nullptr;
    };

    class MemorySource;
    class MemoryWriter;
  }  // namespace detail

  /// Events in host memory, each with named products: what a job of a `Pipeline` takes from its caller, and gives back.
  /// A copy shares the products' memory. Views and references last until `clear`.
  class SLUICE_API Events {
   public:
    /// Appends an event without products, whose number is its place. The reference lasts until the next call.
    EventId& add();

    /// Makes a product of the last event, as a module's `make` does on the host. A table or an array takes its size and
    /// gives a view of uninitialised rows; another type takes its constructor's arguments and gives a pointer.
    template <class T, class... Args>
    auto make(std::string_view name, Args&&... args) {
      if constexpr (detail::TableType<T>) {
        static_assert(sizeof...(Args) == 1 + T::has_links, "a table is made with its rows, and the room for any links");
        return allocate(name, detail::shared_type<T>(), args...).template view<T, false>();
      } else if constexpr (std::is_unbounded_array_v<T>) {
        static_assert(sizeof...(Args) == 1, "an array is made with its size");
        auto const& made = allocate(name, detail::shared_type<T>(), args...);
        using Cell = std::remove_extent_t<T>;
        return View<Cell>(static_cast<Cell*>(made.memory.get()), made.rows, true);
      } else {
        auto const made = std::make_shared<T>(std::forward<Args>(args)...);
        append({std::string(name), detail::shared_type<T>(), 1, 0, made});
        return made.get();
      }
    }

    /// A view of a table or an array, or else a reference. Throws `Error` unless the event has such a product.
    template <class T>
    decltype(auto) get(std::string_view name, std::size_t event) const {
      auto const& found = product(name, event, *detail::shared_type<T>());
      using Cell = std::remove_extent_t<T> const;
      if constexpr (detail::TableType<T>) {
        return found.template view<T, true>();
      } else if constexpr (std::is_unbounded_array_v<T>) {
        return View<Cell>(static_cast<Cell*>(found.memory.get()), found.rows, true);
      } else {
        return *static_cast<Cell*>(found.memory.get());
      }
    }

    /// Whether the event has the product. In a job's result it lacks those of the modules that rejected or skipped it.
    bool has(std::string_view name, std::size_t event) const { return find(name, event) != nullptr; }

    /// The event's run and number. In a job's result, `place` is the event's place in the input.
    EventId const& id(std::size_t event) const { return events_.at(event).id; }

    /// The number of events.
    std::size_t size() const { return events_.size(); }

    /// Removes all events.
    void clear();

   private:
    friend class Harness;
    friend class detail::MemorySource;
    friend class detail::MemoryWriter;

    struct Event {
      EventId id;
      std::size_t first_product;
    };

    detail::HostProduct& append(detail::HostProduct product);
    detail::HostProduct& allocate(std::string_view name, detail::SharedType type, Index rows, Index links = 0);
    std::span<detail::HostProduct const> products_of(std::size_t event) const;
    detail::HostProduct const* find(std::string_view name, std::size_t event) const;
    detail::HostProduct const& product(std::string_view name, std::size_t event, detail::ProductType const& type) const;

    std::vector<Event> events_;
    std::vector<detail::HostProduct> products_;
  };
}  // namespace sluice
