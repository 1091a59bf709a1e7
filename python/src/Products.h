#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "python/src/AnyArray.h"

// Products as Python sees them.

namespace sluice::python {
  /// A table's columns, or one array without a name. Links take two entries of one name: offsets, then targets.
  using Product = std::vector<std::pair<std::string, AnyArray>>;

  /// The columns of a table with their types, or one entry without a name for an array. A source's
  /// column that holds no plain numbers has the type "unusable".
  using ProductPlan = std::vector<std::pair<std::string, std::string>>;

  /// `visit_type` without text.
  template <class F>
  void visit_number(ColumnType type, F f) {
    visit_type(type, [&]<class T>(std::type_identity<T> cell) {
      if constexpr (std::is_arithmetic_v<T>) f(cell);
    });
  }

  /// That of the elements of `T[]`, `Array<T>` or a plain `T`.
  std::optional<ColumnType> element_type(detail::ProductType const& product);

  bool python_can_read(detail::ProductType const& type);

  /// Whether it is a table without links, or a plain array.
  bool has_flat_columns(detail::ProductType const& type);

  /// An array has any shape, unless it `is_flat`.
  detail::ProductType product_type_of(ProductPlan const& plan, bool is_flat = false);

  /// Each column's name, type and shape: "rows", "scalar" or "links". An array is one without a name.
  std::vector<std::tuple<std::string, std::string_view, std::string_view>> describe_columns(
      detail::ProductType const& type);

  /// An array of any shape is always made on the device.
  inline Side side_for(detail::ProductType const& type, Side wanted) { return type.to_device ? Side::device : wanted; }

  /// Adds a source's output. A table gives its columns in the types that modules ask for.
  detail::OutputPort& add_offer(std::deque<detail::OutputPort>& outputs, detail::PortOwner* source,
                                std::string const& name, ProductPlan const& plan, Side side);

  /// A product over several events.
  struct ProductColumns {
    Index events() const { return static_cast<Index>(offsets.size() - 1); }
    bool has(Index event) const { return present.empty() || present[event] != 0; }

    /// Turns one of the columns that have rows into the event's part of it.
    void narrow(AnyArray& column, Index event) const {
      column.layout.offset = offsets[event];
      column.layout.shape[0] = offsets[event + 1] - offsets[event];
    }

    Product of_event(Index event) const;

    std::vector<Index> offsets;
    std::vector<std::uint8_t> present = {};  ///< Empty if all events have it.
    Product columns = {};
    std::vector<std::uint8_t> is_scalar =
        {};  ///< By column: whether it has a cell for each event, and not for each row.
  };

  /// An input that takes on the type of its product.
  struct AnyInput : detail::InputPort {
    /// Without a side, it reads the product where that was made.
    AnyInput(detail::PortOwner* module, std::string const& key, std::optional<Side> wanted, bool is_optional);

    /// For `open`.
    void require_readable() const;
  };

  /// Gives arrays that share a job's memory, and keep it from being reused. One thread at a time may use it.
  class ProductReader {
   public:
    /// `lane` has been given all the commands that make the product. Without it, they will have run before any use.
    std::optional<Product> read(ScopedContext const& ctx, AnyInput const& input, Stream const* lane);

    /// The same for a whole batch, if the product `has_flat_columns`; and for one of those.
    ProductColumns read(BatchContext& batch, AnyInput const& input, Stream const* lane);
    AnyArray read(BatchContext& batch, AnyInput const& input, std::size_t column, Stream const* lane);

   private:
    std::shared_ptr<Storage> storage_of(std::shared_ptr<void> const& owner, Device device, Side side);

    /// One for each slab, since letting go of one may wait for the GPU.
    std::map<void const*, std::weak_ptr<Storage>> storages_;
  };
}  // namespace sluice::python
